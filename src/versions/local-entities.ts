// What a function declares inside itself: `using` declarations, types and static variables. Each version of LLVM wants
// more of them listed by the function's DISubprogram, and fewer by the compile unit.
//
// Finding every subprogram takes a walk of all of a module's metadata. So a reader that meets one that lists types or
// static variables sets `retainsDeclarations` on its unit, and a writer only looks further where that is set.

import { type MetadataField, MetadataNode } from "../ir/metadata.ts";
import type { IRModule } from "../ir/module.ts";

const ENUMERATION = 0x04;

function isKind(field: MetadataField, ...kinds: readonly string[]): field is MetadataNode {
  return field instanceof MetadataNode && kinds.includes(field.kind);
}

function elementsOf(list: MetadataField): readonly MetadataField[] {
  return isKind(list, "tuple") ? list.fields : [];
}

export function compileUnitsOf(module: IRModule): MetadataNode[] {
  return (module.namedMetadata.get("llvm.dbg.cu") ?? []).filter((unit) => isKind(unit, "DICompileUnit"));
}

/** The subprogram in which something is declared, if it is in one. */
function subprogramOf(entity: MetadataField): MetadataNode | undefined {
  const declared = isKind(entity, "DIGlobalVariableExpression") ? entity.get("var") : entity;
  const seen = new Set<MetadataField>();
  let scope = isKind(declared, "DIImportedEntity", "DIGlobalVariable", "DICompositeType")
    ? declared.get("scope")
    : null;
  while (isKind(scope, "DILexicalBlock", "DILexicalBlockFile") && !seen.has(scope)) {
    seen.add(scope);
    scope = scope.get("scope");
  }
  return isKind(scope, "DISubprogram") ? scope : undefined;
}

/** Gathers additions to one list of each of several nodes, and makes each list once. */
class Lists {
  private readonly field: string;
  private readonly lists = new Map<MetadataNode, Set<MetadataField>>();

  constructor(field: string) {
    this.field = field;
  }

  of(owner: MetadataNode): Set<MetadataField> {
    const list = this.lists.get(owner) ?? new Set(elementsOf(owner.get(this.field)));
    this.lists.set(owner, list);
    return list;
  }

  store(): void {
    for (const [owner, list] of this.lists) owner.set(this.field, new MetadataNode(null, [...list], false));
  }
}

/** Moves what belongs to functions from one of the lists of each compile unit to their subprograms. */
export function moveIntoSubprograms(module: IRModule, list: "imports" | "enums" | "globals"): void {
  const retained = new Lists("retainedNodes");
  for (const unit of compileUnitsOf(module)) {
    const entities = elementsOf(unit.get(list));
    const kept: MetadataField[] = [];
    for (const entity of entities) {
      const subprogram = subprogramOf(entity);
      if (subprogram === undefined) kept.push(entity);
      else retained.of(subprogram).add(entity);
    }
    if (kept.length < entities.length) unit.set(list, new MetadataNode(null, kept, false));
  }
  retained.store();
}

/** The kinds of retained node that all versions have, or all but the oldest. */
const LOCAL_KINDS: readonly string[] = ["DILocalVariable", "DILabel", "DIImportedEntity"];

function retainedDeclarations(subprogram: MetadataNode): MetadataField[] {
  return elementsOf(subprogram.get("retainedNodes")).filter(
    (node) => !(node instanceof MetadataNode && LOCAL_KINDS.includes(node.kind)),
  );
}

/** Marks the compile units of those subprograms that list types or static variables. */
export function noteRetainedDeclarations(subprograms: readonly MetadataNode[]): void {
  for (const subprogram of subprograms) {
    const unit = subprogram.get("unit");
    if (!isKind(unit, "DICompileUnit") || retainedDeclarations(subprogram).length === 0) continue;
    unit.set("retainsDeclarations", true);
  }
}

/** Adds the enums and static variables of subprograms to the lists of their compile units. */
export function listInUnits(subprograms: readonly MetadataNode[]): void {
  const [enums, globals] = [new Lists("enums"), new Lists("globals")];
  for (const subprogram of subprograms) {
    const unit = subprogram.get("unit");
    if (!isKind(unit, "DICompileUnit")) continue;
    for (const node of retainedDeclarations(subprogram)) {
      if (isKind(node, "DIGlobalVariableExpression")) globals.of(unit).add(node);
      else if (isKind(node, "DICompositeType") && node.get("tag") === ENUMERATION) enums.of(unit).add(node);
    }
  }
  enums.store();
  globals.store();
}

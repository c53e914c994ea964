import { debugNodes } from "../../ir/debug-nodes.ts";
import { type MetadataField, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";

function isKind(field: MetadataField, ...kinds: readonly string[]): field is MetadataNode {
  return field instanceof MetadataNode && kinds.includes(field.kind);
}

function elementsOf(list: MetadataField): readonly MetadataField[] {
  return isKind(list, "tuple") ? list.fields : [];
}

/** The subprogram in which an import stands, if it is in one. */
function subprogramOf(entity: MetadataField): MetadataNode | undefined {
  const seen = new Set<MetadataField>();
  let scope = isKind(entity, "DIImportedEntity") ? entity.get("scope") : null;
  while (isKind(scope, "DILexicalBlock", "DILexicalBlockFile") && !seen.has(scope)) {
    seen.add(scope);
    scope = scope.get("scope");
  }
  return isKind(scope, "DISubprogram") ? scope : undefined;
}

/** LLVM 16 lists a function's `using` declarations in the compile unit. Later versions want them in the subprogram. */
export function moveLocalImports(module: IRModule): void {
  for (const unit of module.namedMetadata.get("llvm.dbg.cu") ?? []) {
    if (unit.schema !== debugNodes.DICompileUnit) continue;
    const kept: MetadataField[] = [];
    const retained = new Map<MetadataNode, Set<MetadataField>>();
    for (const entity of elementsOf(unit.get("imports"))) {
      const subprogram = subprogramOf(entity);
      if (subprogram === undefined) kept.push(entity);
      else
        retained.set(
          subprogram,
          (retained.get(subprogram) ?? new Set(elementsOf(subprogram.get("retainedNodes")))).add(entity),
        );
    }
    for (const [subprogram, nodes] of retained)
      subprogram.set("retainedNodes", new MetadataNode(null, [...nodes], false));
    if (retained.size > 0) unit.set("imports", new MetadataNode(null, kept, false));
  }
}

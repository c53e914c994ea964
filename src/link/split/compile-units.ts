// The part of a DICompileUnit that each unit of a split module keeps.
import { dwarfTags } from "../../ir/dwarf.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { type MetadataField, MetadataNode } from "../../ir/metadata.ts";

/** Lists of what no code refers to. A debugger finds these in any compile unit, so the first unit alone has them. */
const KEPT_ONCE = ["enums", "retainedTypes", "macros"];

/** The variable that each DIGlobalVariableExpression describes. */
export function describedVariables(variables: readonly GlobalValue[]): Map<MetadataField, GlobalValue> {
  const described = new Map<MetadataField, GlobalValue>();
  for (const variable of variables) {
    for (const { kind, node } of variable.attachments) if (kind === "dbg") described.set(node, variable);
  }
  return described;
}

/** Whether a `using` changes what a name means in the user's code, unlike the hundreds inside `namespace std`. */
function affectsLookUp(entity: MetadataField): boolean {
  if (!(entity instanceof MetadataNode)) return false;
  const scope = entity.get("scope");
  const isInNamespace = scope instanceof MetadataNode && scope.kind === "DINamespace";
  const isStandard = isInNamespace && /^(std|__gnu_cxx|__1)$/.test(String(scope.get("name")));
  return !isStandard || entity.get("tag") === dwarfTags.code("DW_TAG_imported_module");
}

/** The fields of a unit's copy of `compileUnit`. `keepsGlobal` picks among its DIGlobalVariableExpressions. */
export function compileUnitFields(
  compileUnit: MetadataNode,
  isFirst: boolean,
  keepsGlobal: (expression: MetadataField) => boolean,
): MetadataField[] {
  const copy = new MetadataNode(compileUnit.schema, [...compileUnit.fields], true);
  const filter = (name: string, keeps: (element: MetadataField) => boolean) => {
    const list = copy.get(name);
    const kept = list instanceof MetadataNode ? list.fields.filter(keeps) : [];
    copy.set(name, kept.length === 0 ? null : new MetadataNode(null, kept, false));
  };
  filter("globals", keepsGlobal);
  if (isFirst) return copy.fields;
  filter("imports", affectsLookUp);
  for (const name of KEPT_ONCE) copy.set(name, null);
  return copy.fields;
}

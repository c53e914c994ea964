import { type MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { intType } from "../../ir/types.ts";
import { Constant } from "../../ir/value.ts";
import { checkOptions } from "../../support/options.ts";
import { debugNode, tupleOf } from "./nodes.ts";
import { checkDebugType, DebugType, requireSize } from "./type.ts";

/** The template arguments of a generic type or function, by parameter name: types, or constants with their types. */
export type DebugTemplateParams = Readonly<
  Record<string, DebugType | { type: DebugType; value: Constant | number | bigint | boolean }>
>;

export function templateParamsOf(params: DebugTemplateParams | undefined): MetadataNode | undefined {
  if (params === undefined) return undefined;
  const nodes = Object.entries(params).map(([name, argument]) => {
    const what = `The template parameter "${name}"`;
    if (argument instanceof DebugType || !(argument instanceof Object && "value" in argument))
      return debugNode("DITemplateTypeParameter", { name, type: checkDebugType(what, argument).node });
    checkOptions(what, argument, ["type", "value"]);
    const { type, value } = argument;
    const bits = requireSize(what, type) * 8;
    const constant = value instanceof Constant ? value : intType(bits).const(value);
    return debugNode("DITemplateValueParameter", { name, type: type.node, value: new ValueMetadata(constant) });
  });
  return tupleOf(nodes);
}

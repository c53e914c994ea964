import { ConstantInt } from "./constants.ts";
import { debugNodes, type NodeSchema } from "./debug-nodes.ts";
import { type MetadataField, ValueMetadata } from "./metadata.ts";

/** The plain integer that a node's size or bound holds in place of a typed constant, which means the same. */
export function plainInteger(schema: NodeSchema | null, field: MetadataField, isSigned: boolean): MetadataField {
  const value = field instanceof ValueMetadata ? field.value : undefined;
  if (!(value instanceof ConstantInt) || value.type.bits > 64) return field;
  // The bounds of a DISubrangeType are printed with their types, and a plain one is an i64.
  if (isSigned && schema === debugNodes.DISubrangeType && value.type.bits !== 64) return field;
  if (isSigned || value.raw >= 0) return value.raw;
  return value.unsigned <= Number.MAX_SAFE_INTEGER ? Number(value.unsigned) : value.unsigned;
}

// Checks what a user puts in a field of a debug-info node. The writers trust fields, and would truncate a number that
// is too wide or write a string as a node.

import { UsageError } from "../support/errors.ts";
import { describeArgument } from "./arguments.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "./metadata.ts";
import type { FieldKind, FieldSchema, NodeSchema } from "./node-schema.ts";
import { Constant } from "./value.ts";

type Range = readonly [least: bigint, most: bigint];

const unsignedRange = ({ bits }: FieldSchema): Range => [0n, 2n ** BigInt(bits) - 1n];
const signedRange = ({ bits }: FieldSchema): Range => [-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n];

/** DWARF's enumerations are open to vendors, but each of LLVM's own is a closed list. */
function enumRange(field: FieldSchema): Range {
  const { names } = field;
  if (names === undefined || names.prefix.startsWith("DW_")) return unsignedRange(field);
  return [0n, BigInt(Math.max(...names.members.values()))];
}

/** What each kind of field can hold. `node-schema.ts` says what the kinds mean. */
interface Contents {
  readonly integers?: "any" | ((field: FieldSchema) => Range);
  readonly metadata?: true;
  readonly primitive?: "string" | "boolean";
}

const CONTENTS: Readonly<Record<FieldKind, Contents>> = {
  node: { metadata: true },
  expression: { metadata: true },
  string: { primitive: "string" },
  boolean: { primitive: "boolean" },
  unsigned: { integers: unsignedRange },
  flags: { integers: unsignedRange },
  enum: { integers: enumRange },
  signed: { integers: signedRange },
  wide: { integers: "any" },
  size: { integers: unsignedRange, metadata: true },
  bound: { integers: signedRange, metadata: true },
};

const allowsNull = (field: FieldSchema): boolean => field.default === null && !field.nonNull;

function canHold(field: FieldSchema, value: unknown): boolean {
  const { integers, metadata, primitive } = CONTENTS[field.kind];
  if (value === null) return allowsNull(field);
  if (value instanceof MetadataNode) return metadata === true && value.schema?.rest !== "values";
  if (value instanceof ValueMetadata) return metadata === true && value.value instanceof Constant;
  if (typeof value === "boolean") return primitive === "boolean";
  if (typeof value === "string") {
    return primitive === "string" ? value !== "" || !field.nonNull : field.kind === "node";
  }
  if (integers === undefined || !(typeof value === "bigint" || Number.isSafeInteger(value))) return false;
  if (integers === "any") return true;
  const [least, most] = integers(field);
  return (value as number | bigint) >= least && (value as number | bigint) <= most;
}

function describeContents(field: FieldSchema): string {
  const { integers, metadata, primitive } = CONTENTS[field.kind];
  const range = typeof integers === "function" ? ` from ${integers(field).join(" to ")}` : "";
  const choices = [
    integers && `a whole number${range}`,
    metadata && "a node",
    primitive && `a ${field.nonNull ? "non-empty " : ""}${primitive}`,
    allowsNull(field) && "null",
  ];
  return choices.filter(Boolean).join(" or ");
}

/** `value` as the model holds it, if the field can hold it. Otherwise it throws. */
export function checkedField(schema: NodeSchema, field: FieldSchema, value: MetadataField): MetadataField {
  if (canHold(field, value)) {
    return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  const code = typeof value === "string" ? field.names?.code(value) : undefined;
  const hint = code === undefined ? "" : ` The number of ${value} is ${code}.`;
  throw new UsageError(
    `The field "${field.name}" of a ${schema.name} takes ${describeContents(field)}, ` +
      `not ${describeArgument(value)}.${hint}`,
  );
}

// Debug nodes that users make directly, from the names that LLVM's text and DWARF use.

import { describeArgument } from "../../ir/arguments.ts";
import { type DebugNodeKind, debugNodes, type FieldSchema, findNodeSchema } from "../../ir/debug-nodes.ts";
import { dwarfEncodings, dwarfOperations, type Enumeration } from "../../ir/dwarf.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { checkedField } from "../../ir/node-fields.ts";
import { Constant } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { didYouMean } from "../../support/suggest.ts";
import { codeOf, tupleOf } from "./nodes.ts";

/**
 * A value for a field of a debug node. Give an enumerated constant by name, with or without its prefix, and flags as a
 * list of names. Any other list becomes a tuple. A debug type, function, variable or namespace is replaced by its node.
 */
export type DebugNodeField = MetadataField | Constant | { readonly node: MetadataNode } | readonly DebugNodeField[];

/** These have operands of their own kind in place of fields. */
const WITHOUT_FIELDS: Partial<Record<DebugNodeKind, string>> = {
  DIExpression: "Use expression",
  DIArgList: "It is used only in optimised code",
  DICompileUnit: "Make another DebugInfo",
};

function namedCode(names: Enumeration, name: string): number {
  return names.code(name) ?? codeOf(names, name.startsWith(names.prefix) ? name.slice(names.prefix.length) : name);
}

function toMetadata(given: DebugNodeField): MetadataField {
  if (given instanceof Constant) return new ValueMetadata(given);
  if (Array.isArray(given)) return tupleOf(given.map(toElement));
  const isWrapper = given instanceof Object && "node" in given && given.node instanceof MetadataNode;
  return (isWrapper ? given.node : given) as MetadataField;
}

function toElement(given: DebugNodeField): MetadataField {
  const element = toMetadata(given);
  const isMetadata = element instanceof MetadataNode || element instanceof ValueMetadata;
  if (isMetadata || element === null || typeof element === "string") return element;
  throw new UsageError(`A list in a debug node holds nodes, strings and constants, not ${describeArgument(given)}.`);
}

function toField({ names, kind }: FieldSchema, given: DebugNodeField): MetadataField {
  if (names === undefined) return toMetadata(given);
  if (typeof given === "string") return namedCode(names, given);
  if (kind !== "flags" || !Array.isArray(given)) return toMetadata(given);
  return given.reduce<number>((flags, name) => flags | namedCode(names, String(name)), 0) >>> 0;
}

export function customNode(
  kind: DebugNodeKind,
  given: Readonly<Record<string, DebugNodeField | undefined>>,
  distinct: boolean,
): MetadataNode {
  const schema = findNodeSchema(kind);
  if (schema === undefined)
    throw new UsageError(`There is no debug node "${kind}".${didYouMean(String(kind), Object.keys(debugNodes))}`);
  if (WITHOUT_FIELDS[kind] !== undefined) throw new UsageError(`node cannot make a ${kind}. ${WITHOUT_FIELDS[kind]}.`);
  checkOptions(`A ${kind}`, given, Object.keys(schema.indexOf));
  const fields = schema.fields.map((field) => {
    const value = given[field.name];
    if (value !== undefined) return checkedField(schema, field, toField(field, value));
    if (field.required && (field.nonNull || field.default !== null))
      throw new UsageError(`A ${kind} needs the field "${field.name}".`);
    return field.default;
  });
  return new MetadataNode(schema, fields, distinct);
}

export function expressionNode(operations: readonly (string | number | bigint)[]): MetadataNode {
  const elements = operations.map((element) => {
    if (typeof element === "string")
      return namedCode(element.startsWith(dwarfEncodings.prefix) ? dwarfEncodings : dwarfOperations, element);
    if (typeof element !== "bigint" && !Number.isSafeInteger(element))
      throw new UsageError(`An expression holds names and whole numbers, not ${describeArgument(element)}.`);
    const bits = BigInt.asUintN(64, BigInt(element));
    return Number.isSafeInteger(Number(bits)) ? Number(bits) : bits;
  });
  return new MetadataNode(debugNodes.DIExpression, elements, false);
}

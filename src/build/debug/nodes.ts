// Makes debug-info nodes from their fields' names, and checks the numbers that users give for them.

import { describeArgument } from "../../ir/arguments.ts";
import { type DebugNodeKind, debugNodes } from "../../ir/debug-nodes.ts";
import { debugFlags, type Enumeration } from "../../ir/dwarf.ts";
import { type MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { UsageError } from "../../support/errors.ts";
import { listOf } from "../../support/lists.ts";
import { didYouMean } from "../../support/suggest.ts";

export type NodeFields = Readonly<Record<string, MetadataField | undefined>>;

const MAX_LINE = 2 ** 32 - 1;
const MAX_COLUMN = 2 ** 16 - 1;

/** The number for a name, which is given without its prefix. */
export function codeOf(names: Enumeration, name: string): number {
  const code = names.code(names.prefix + name);
  if (code !== undefined) return code;
  const known = Array.from(names.members.keys(), (member) => member.slice(names.prefix.length));
  const hint = didYouMean(String(name), known) || ` Use one of: ${known.join(", ")}.`;
  throw new UsageError(`"${name}" is not a known ${names.what}.${hint}`);
}

export function debugFlag(name: string, isSet = true): number {
  return isSet ? codeOf(debugFlags, name) : 0;
}

/**
 * A node whose fields hold their defaults unless given. A named number may be given as its name, without the prefix.
 * Hot callers write `given` as one literal: for `{ ...some, more }`, Node 20 makes a new hidden class each time.
 */
export function debugNode(kind: DebugNodeKind, given: NodeFields, distinct = false): MetadataNode {
  const schema = debugNodes[kind];
  const fields: MetadataField[] = schema.defaults.slice();
  for (const name in given) {
    const value = given[name];
    if (value === undefined || value === "") continue;
    const index = schema.indexOf[name];
    const { names } = schema.fields[index];
    fields[index] = names !== undefined && typeof value === "string" ? codeOf(names, value) : value;
  }
  return new MetadataNode(schema, fields, distinct);
}

export function tupleOf(elements: MetadataField[]): MetadataNode {
  return new MetadataNode(null, elements, false);
}

/** A `DILocation`. One is made for each expression of a program, so its fields are listed here in their order. */
export function locationNode(
  line: number,
  column: number,
  scope: MetadataNode,
  inlinedAt: MetadataField,
): MetadataNode {
  return new MetadataNode(
    debugNodes.DILocation,
    listOf<MetadataField>(line, column, scope, inlinedAt, false, 0, 0),
    false,
  );
}

/** A location in the same scope that belongs to no line. */
export function withoutLine(location: MetadataNode): MetadataNode {
  return locationNode(0, 0, location.get("scope") as MetadataNode, location.get("inlinedAt"));
}

export function checkCount(what: string, value: number, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= 0 && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? "that is not negative" : `from 0 to ${most}`;
  throw new UsageError(`${what} must be a whole number ${range}, but is ${describeArgument(value)}.`);
}

export function checkLine(line = 0): number {
  return checkCount("A line", line, MAX_LINE);
}

/** LLVM has 16 bits for a column, and takes a larger one as unknown. */
export function checkColumn(column = 0): number {
  return checkCount("A column", column) > MAX_COLUMN ? 0 : column;
}

export function checkName(what: string, name: string): string {
  if (typeof name === "string") return name;
  throw new UsageError(`The name of ${what} must be a string, not ${describeArgument(name)}.`);
}

// How debug-nodes.ts describes a specialised metadata node and its fields.

import type { Enumeration } from "./dwarf.ts";

/**
 * What a field holds. An integer is a number where that is exact, and otherwise a bigint.
 *
 * - `node`: any metadata, or null.
 * - `string`: a string, or null for none. An empty string means none, except in DIFile's `source`.
 * - `unsigned`, `signed`: an integer. `wide`: an integer of any width and sign.
 * - `boolean`: true or false.
 * - `enum`, `flags`: a number, named by the field's `names`.
 * - `size`: an unsigned integer (0 for none), or a node that computes it.
 * - `bound`: a signed integer, a node that computes it, or null.
 * - `expression`: a node or null; text writes `!DIExpression(DW_OP_consts, N)` here as plain N.
 */
export type FieldKind =
  "node" | "string" | "unsigned" | "signed" | "wide" | "boolean" | "enum" | "flags" | "size" | "bound" | "expression";

export interface FieldSchema {
  readonly name: string;
  readonly kind: FieldKind;
  /** What it holds when it is not given. Null in a field of integers means that 0 differs from absent. */
  readonly default: null | number | boolean;
  /** Whether text must give it. */
  readonly required: boolean;
  /** Whether text may not give null or an empty string for it. */
  readonly nonNull: boolean;
  /** LLVM omits a field that holds its default, unless this says otherwise. */
  readonly printed: "unlessDefault" | "always" | "never" | ((fields: readonly unknown[]) => boolean);
  /** The width of an integer. */
  readonly bits: number;
  readonly names: Enumeration | undefined;
  /** The first version of LLVM that has it, where that is above 16. */
  readonly since: number | undefined;
}

export interface NodeSchema {
  readonly name: string;
  /** In the order in which LLVM prints them. */
  readonly fields: readonly FieldSchema[];
  readonly indexOf: Readonly<Record<string, number>>;
  /** What each field holds when it is not given. */
  readonly defaults: readonly FieldSchema["default"][];
  /** The indices of the fields that can hold nodes, in the order in which LLVM visits them to number nodes. */
  readonly operandOrder: readonly number[];
  /** What a node holds after its named fields: DIExpression's numbers, DIArgList's values, GenericDINode's operands. */
  readonly rest: "numbers" | "values" | "operands" | undefined;
  /** The first version of LLVM that has it, where that is above 16. */
  readonly since: number | undefined;
}

export type Traits = Partial<Omit<FieldSchema, "name" | "kind">>;

function fieldMaker(kind: FieldKind, initial: FieldSchema["default"], bits = 32) {
  return (name: string, traits?: Traits): FieldSchema => ({
    name,
    kind,
    default: initial,
    required: false,
    nonNull: false,
    printed: "unlessDefault",
    bits,
    names: undefined,
    since: undefined,
    ...traits,
  });
}

export const node = fieldMaker("node", null);
export const string = fieldMaker("string", null);
export const unsigned = fieldMaker("unsigned", 0);
export const signed = fieldMaker("signed", 0);
export const wide = fieldMaker("wide", 0);
export const boolean = fieldMaker("boolean", false);
export const size = fieldMaker("size", 0, 64);
export const bound = fieldMaker("bound", null, 64);
export const expression = fieldMaker("expression", null, 64);
export const flagSet = fieldMaker("flags", 0);
export const enumerated = fieldMaker("enum", 0, 16);

export const ALWAYS: Traits = { printed: "always" };
export const REQUIRED: Traits = { required: true };
export const ESSENTIAL: Traits = { required: true, printed: "always" };
export const NON_NULL: Traits = { ...ESSENTIAL, nonNull: true };

export function schema(
  kind: string,
  operands: string,
  fields: FieldSchema[],
  extra?: Partial<Pick<NodeSchema, "rest" | "since">>,
): NodeSchema {
  const indexOf: Record<string, number> = Object.create(null);
  fields.forEach((field, index) => {
    indexOf[field.name] = index;
  });
  const operandOrder = operands === "" ? [] : operands.split(" ").map((operand) => indexOf[operand]);
  const defaults = fields.map((field) => field.default);
  return { name: kind, fields, indexOf, defaults, operandOrder, rest: extra?.rest, since: extra?.since };
}

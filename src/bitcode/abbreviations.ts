// Abbreviations: the compact shapes that a stream declares for its records, and those that our writer declares.

import { BLOCK, CONSTANT, ENTRY, FUNCTION, METADATA, RECORD } from "./codes.ts";

/** How an operand is stored. Apart from `literal`, these are the numbers in the stream. */
export const ENCODING = { literal: 0, fixed: 1, vbr: 2, array: 3, char6: 4, blob: 5 } as const;

export interface OperandShape {
  readonly encoding: number;
  /** The width, or a literal's value. */
  readonly size: number;
}

/** The shape of a record's operands: single ones, then perhaps an array or a blob. */
export interface Abbreviation {
  /** Its number within its block. */
  readonly id: number;
  readonly code: number;
  readonly scalars: readonly OperandShape[];
  /** The shape of the array's elements, or the blob. */
  readonly tail: OperandShape | undefined;
}

export const CHAR6_ALPHABET = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

const zero: OperandShape = { encoding: ENCODING.literal, size: 0 };
const fixed = (size: number): OperandShape => ({ encoding: ENCODING.fixed, size });
const vbr = (size: number): OperandShape => ({ encoding: ENCODING.vbr, size });
const char6: OperandShape = { encoding: ENCODING.char6, size: 6 };
const blob: OperandShape = { encoding: ENCODING.blob, size: 0 };

type Row = [code: number, scalars: OperandShape[], tail?: OperandShape];

function declare<Name extends string>(rows: Record<Name, Row>): Readonly<Record<Name, Abbreviation>> {
  const entries = Object.entries<Row>(rows).map(([name, [code, scalars, tail]], index) => [
    name,
    { id: ENTRY.firstAbbreviated + index, code, scalars, tail },
  ]);
  return Object.fromEntries(entries);
}

const value = vbr(7);
const type = vbr(6);
const block = vbr(6);
const node = vbr(7);
const align = fixed(3);

// `RecordWriter.tryEmitTriple` relies on the shapes of load, store, binary, cast, compare and branch.
export const IN_FUNCTION = declare({
  load: [FUNCTION.load, [value, vbr(7), align, zero]],
  store: [FUNCTION.store, [value, value, align, zero]],
  alloca: [FUNCTION.alloca, [type, type, vbr(8), fixed(7)]],
  binary: [FUNCTION.binary, [value, value, fixed(4)]],
  flaggedBinary: [FUNCTION.binary, [value, value, fixed(4), vbr(3)]],
  cast: [FUNCTION.cast, [value, vbr(7), fixed(4)]],
  flaggedCast: [FUNCTION.cast, [value, type, fixed(4), vbr(3)]],
  compare: [FUNCTION.compare, [value, value, fixed(6)]],
  flaggedCompare: [FUNCTION.compare, [value, value, fixed(6), vbr(3)]],
  getelementptr: [FUNCTION.getelementptr, [fixed(3), type], value],
  phi: [FUNCTION.phi, [type], value],
  call: [FUNCTION.call, [vbr(6), fixed(16), type, vbr(8)], value],
  jump: [FUNCTION.br, [block]],
  branch: [FUNCTION.br, [vbr(7), vbr(7), value]],
  retVoid: [FUNCTION.ret, []],
  ret: [FUNCTION.ret, [value]],
  location: [FUNCTION.location, [vbr(7), vbr(6), node, vbr(6), zero]],
  sameLocation: [FUNCTION.sameLocation, []],
  plainDebugValue: [FUNCTION.plainDebugValue, [node, node, node, value]],
});

export const IN_CONSTANTS = declare({
  setType: [CONSTANT.setType, [type]],
  zero: [CONSTANT.zero, []],
  integer: [CONSTANT.integer, [vbr(8)]],
  aggregate: [CONSTANT.aggregate, [], vbr(8)],
  string: [CONSTANT.string, [], fixed(8)],
  longString: [CONSTANT.string, [], blob],
  wordCString: [CONSTANT.cString, [], char6],
  asciiCString: [CONSTANT.cString, [], fixed(7)],
});

export const IN_NAMES = declare({
  wordValue: [RECORD.valueName, [vbr(8)], char6],
  value: [RECORD.valueName, [vbr(8)], fixed(8)],
  wordBlock: [RECORD.blockName, [vbr(6)], char6],
  block: [RECORD.blockName, [vbr(6)], fixed(8)],
});

export const IN_METADATA = declare({ strings: [METADATA.strings, [vbr(6), vbr(6)], blob] });

/** Declared in the blocks themselves, which come once. */
export const IN_STRING_TABLE = declare({ bytes: [RECORD.stringTable, [], blob] });

/** What the block-info block declares for the blocks that come many times. */
export const SHARED_ABBREVIATIONS: readonly (readonly [number, Readonly<Record<string, Abbreviation>>])[] = [
  [BLOCK.function, IN_FUNCTION],
  [BLOCK.constants, IN_CONSTANTS],
  [BLOCK.names, IN_NAMES],
  [BLOCK.metadata, IN_METADATA],
];

/** For a block that declares nothing else: a record of one code that holds text. */
export function textAbbreviation(code: number): Abbreviation {
  return declare({ text: [code, [], fixed(8)] }).text;
}

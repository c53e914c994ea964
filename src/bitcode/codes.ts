// The numbers of LLVM's bitcode format: its blocks, their records, and how the model's vocabulary is encoded.

import type { Linkage } from "../ir/globals.ts";
import type { DebugRecord } from "../ir/metadata.ts";
import { ATOMIC_OPERATIONS, type AtomicOperation, type Opcode, type OpcodeInfo } from "../ir/opcodes.ts";

/** Relative value numbers, and names in a string table. */
export const MODULE_VERSION = 2;

/** The abbreviation numbers that every block has. */
export const ENTRY = { end: 0, block: 1, abbreviation: 2, record: 3, firstAbbreviated: 4 } as const;

export const BLOCK = {
  info: 0,
  module: 8,
  attributeLists: 9,
  attributeGroups: 10,
  constants: 11,
  function: 12,
  identification: 13,
  names: 14,
  metadata: 15,
  attachments: 16,
  types: 17,
  bundleTags: 21,
  metadataKinds: 22,
  stringTable: 23,
  syncScopes: 26,
} as const;

/** The records of blocks that have only one or two. */
export const RECORD = {
  describedBlock: 1,
  producer: 1,
  epoch: 2,
  attributeList: 2,
  attributeGroup: 3,
  valueName: 1,
  blockName: 2,
  bundleTag: 1,
  syncScope: 1,
  stringTable: 1,
} as const;

export const MODULE = {
  version: 1,
  triple: 2,
  dataLayout: 3,
  assembly: 4,
  section: 5,
  variable: 7,
  function: 8,
  gc: 11,
  comdat: 12,
  namesOffset: 13,
  alias: 14,
  sourceFilename: 16,
  hash: 17,
  ifunc: 18,
  assemblyProperty: 19,
  /** The identifiers that ThinLTO gives to globals. */
  guids: 20,
} as const;

export const TYPE = {
  count: 1,
  opaque: 6,
  integer: 7,
  typedPointer: 8,
  array: 11,
  vector: 12,
  x86_mmx: 17,
  struct: 18,
  name: 19,
  namedStruct: 20,
  function: 21,
  pointer: 25,
  target: 26,
  byte: 27,
} as const;

/** The types whose records have no operands. */
export const PLAIN_TYPE = {
  void: 2,
  float: 3,
  double: 4,
  label: 5,
  half: 10,
  x86_fp80: 13,
  fp128: 14,
  ppc_fp128: 15,
  metadata: 16,
  token: 22,
  bfloat: 23,
  x86_amx: 24,
} as const;

export const CONSTANT = {
  setType: 1,
  zero: 2,
  undef: 3,
  integer: 4,
  wideInteger: 5,
  float: 6,
  aggregate: 7,
  string: 8,
  cString: 9,
  binary: 10,
  cast: 11,
  plainGep: 12,
  select: 13,
  extractelement: 14,
  insertelement: 15,
  shuffle: 16,
  compare: 17,
  resizingShuffle: 19,
  inboundsGep: 20,
  blockaddress: 21,
  data: 22,
  indexedRangeGep: 24,
  poison: 26,
  dso_local_equivalent: 27,
  no_cfi: 29,
  asm: 30,
  rangeGep: 31,
  gep: 32,
  ptrauth: 33,
  deactivatedPtrauth: 34,
} as const;

/** The records that are not debug-info nodes; see node-layouts.ts for those. */
export const METADATA = {
  value: 2,
  tuple: 3,
  name: 4,
  distinctTuple: 5,
  kind: 6,
  named: 10,
  attachment: 11,
  strings: 35,
  globalAttachment: 36,
  indexOffset: 38,
  index: 39,
  argumentList: 46,
} as const;

/** The records in a body, apart from those of instruction-layouts.ts. */
export const FUNCTION = {
  blockCount: 1,
  binary: 2,
  cast: 3,
  ret: 10,
  br: 11,
  invoke: 13,
  phi: 16,
  alloca: 19,
  load: 20,
  compare: 28,
  sameLocation: 33,
  call: 34,
  location: 35,
  atomicLoad: 41,
  getelementptr: 43,
  store: 44,
  atomicStore: 45,
  bundle: 55,
  callbr: 57,
  blockAddressUsers: 60,
  /** A `#dbg_value` that holds a value's number in place of metadata. */
  plainDebugValue: 64,
} as const;

export const DEBUG_RECORD = { value: 61, declare: 62, assign: 63, label: 65, declare_value: 66 } as const;

/** For each operand of a debug record in bitcode, its place in `DebugRecord.operands`. */
export const DEBUG_RECORD_ORDER: Readonly<Record<DebugRecord["kind"], readonly number[]>> = {
  value: [3, 1, 2, 0],
  declare: [3, 1, 2, 0],
  declare_value: [3, 1, 2, 0],
  assign: [6, 1, 2, 0, 3, 5, 4],
  label: [1, 0],
};

/** What precedes each attribute in a group. */
export const ATTRIBUTE_FORM = { flag: 0, integer: 1, key: 3, keyAndValue: 4, type: 6, range: 7, ranges: 8 } as const;
/** A group's place is this, 0 for the result, or a parameter's index + 1. */
export const FUNCTION_PLACE = 0xffff_ffff;
/** The version of `memory` is its operand's top byte. These are the upper halves from LLVM 21 on, and from 23. */
export const MEMORY_VERSIONS = { errno: 1 << 24, separateTargetMemory: 2 << 24 } as const;

/** The bits beside the calling convention of a call or callbr, which starts at bit 1. */
export const CALL = { tail: 1, musttail: 1 << 14, explicitType: 1 << 15, notail: 1 << 16, fastMath: 1 << 17 } as const;
export const INVOKE_EXPLICIT_TYPE = 1 << 13;
/** Set in the operand of an alloca that holds its flags and, in bits 0 to 4 and 8 to 10, its alignment. */
export const ALLOCA_EXPLICIT_TYPE = 1 << 6;
/** In an operand bundle, says that metadata follows. */
export const BUNDLE_METADATA = 0x8000_0000;
export const FIRST_INT_PREDICATE = 32;
/** The scopes that have fixed numbers; "" is the whole system. */
export const FIXED_SYNC_SCOPES: readonly string[] = ["singlethread", ""];

export const LINKAGE: Readonly<Record<Linkage, number>> = {
  external: 0,
  appending: 2,
  internal: 3,
  extern_weak: 7,
  common: 8,
  private: 9,
  available_externally: 12,
  weak: 16,
  weak_odr: 17,
  linkonce: 18,
  linkonce_odr: 19,
};

// Each of these lists is in the order of its codes.
// biome-ignore format: a list reads better than a column
export const CASTS: readonly Opcode[] = [
  "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr",
  "bitcast", "addrspacecast", "ptrtoaddr",
];
// biome-ignore format: a list reads better than a column
export const INTEGER_OPERATORS: readonly Opcode[] = [
  "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
];
// biome-ignore format: a list reads better than a column
export const FLOAT_OPERATORS: readonly (Opcode | undefined)[] = [
  "fadd", "fsub", "fmul", undefined, "fdiv", undefined, "frem",
];
export const ATOMIC_OPERATORS = Object.keys(ATOMIC_OPERATIONS) as readonly AtomicOperation[];

/** The code of a cast or a binary operator. */
export function operatorCode({ name, form, domain }: OpcodeInfo): number {
  return (form === "cast" ? CASTS : domain === "float" ? FLOAT_OPERATORS : INTEGER_OPERATORS).indexOf(name);
}

/** An instruction's flags as its record has them. */
export function encodeFlags({ flagRows, flagBits }: OpcodeInfo, bits: number): number {
  let code = 0;
  for (let index = 0; index < flagRows.length; index++) {
    const { bitcodeBit } = flagRows[index];
    if (bitcodeBit !== undefined && (bits & flagBits[index]) === flagBits[index]) code |= 1 << bitcodeBit;
  }
  return code;
}

/** The reverse of `encodeFlags`. */
export function decodeFlags({ flagRows, flagBits }: OpcodeInfo, code: number): number {
  let bits = 0;
  for (let index = 0; index < flagRows.length; index++) {
    const { bitcodeBit } = flagRows[index];
    if (bitcodeBit !== undefined && code & (1 << bitcodeBit)) bits |= flagBits[index];
  }
  return bits;
}

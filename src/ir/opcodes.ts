// Every instruction and instruction flag, described once for the builder, verifier, printer, parser and bitcode.

/**
 * Where each flag is in `Instruction.bits`. Bits 0 to 18 are for flags, and alignment and orderings sit above them: see
 * instruction-bits.ts. Flags that no opcode has together can share a bit, so test one only when the opcode is known.
 * The fast-math flags and `swifterror` share with none, and can be tested on any instruction.
 */
export const FLAG_BITS = {
  reassoc: 1 << 0,
  nnan: 1 << 1,
  ninf: 1 << 2,
  nsz: 1 << 3,
  arcp: 1 << 4,
  contract: 1 << 5,
  afn: 1 << 6,
  swifterror: 1 << 7,
  nuw: 1 << 8,
  nsw: 1 << 9,
  nusw: 1 << 10,
  /** Implies `nusw`, whose bit is set with it. */
  inbounds: 1 << 11,
  exact: 1 << 12,
  disjoint: 1 << 12,
  nneg: 1 << 12,
  samesign: 1 << 12,
  volatile: 1 << 13,
  weak: 1 << 14,
  elementwise: 1 << 14,
  inalloca: 1 << 14,
  cleanup: 1 << 14,
  /** The catchswitch or cleanupret unwinds to a block, its operand 1, and not to the caller. */
  unwinds: 1 << 14,
} as const;

/** A flag of an instruction, as LLVM spells it. `fast` means all seven fast-math flags. */
export type Flag = Exclude<keyof typeof FLAG_BITS, "unwinds"> | "fast";

export const FAST_MATH_BITS = 0x7f;

/** The bits that setting a flag sets. */
export function bitsOfFlag(flag: Flag): number {
  if (flag === "fast") return FAST_MATH_BITS;
  return flag === "inbounds" ? FLAG_BITS.inbounds | FLAG_BITS.nusw : FLAG_BITS[flag];
}

/** Instructions of one form share their operand layout, syntax and typing rule. */
export type Form =
  | "binary"
  | "unary"
  | "cast"
  | "compare"
  | "alloca"
  | "load"
  | "store"
  | "getelementptr"
  | "fence"
  | "cmpxchg"
  | "atomicrmw"
  | "phi"
  | "select"
  | "call"
  | "va_arg"
  | "extractelement"
  | "insertelement"
  | "shufflevector"
  | "extractvalue"
  | "insertvalue"
  | "ret"
  | "br"
  | "switch"
  | "indirectbr"
  | "unreachable"
  | "resume"
  | "landingpad"
  | "catchswitch"
  | "pad"
  | "catchret"
  | "cleanupret";

/** A flag as one opcode has it. */
export interface FlagRow {
  readonly name: Flag;
  /** Its bit among the flags of the opcode's bitcode record. Undefined if it has an operand to itself there. */
  readonly bitcodeBit?: number;
  /** The first version of LLVM that allows it on this opcode, where that is above the oldest. */
  readonly since?: number;
}

interface Row {
  readonly form: Form;
  /** The flags that it may have, in LLVM's print order. */
  readonly flags?: readonly FlagRow[];
  /** The kind of operand that an arithmetic or comparison opcode takes. */
  readonly domain?: "integer" | "float";
  readonly terminator?: true;
  /** The first version of LLVM that has it, where that is above the oldest. */
  readonly since?: number;
}

const flag = (name: Flag, bitcodeBit?: number, since?: number): FlagRow => ({ name, bitcodeBit, since });

/** In bitcode these take the eight bits from `firstBit` on. The lowest is no longer written. */
function fastMath(since?: number, firstBit = 0): FlagRow[] {
  const bits = { reassoc: 7, nnan: 1, ninf: 2, nsz: 3, arcp: 4, contract: 5, afn: 6 };
  const rows = Object.entries(bits).map(([name, bit]) => flag(name as Flag, firstBit + bit, since));
  return [flag("fast", undefined, since), ...rows];
}

const FAST_MATH = fastMath();
const INTEGER: Row = { form: "binary", domain: "integer" };
const WRAPPING: Row = { ...INTEGER, flags: [flag("nuw", 0), flag("nsw", 1)] };
const DIVIDING: Row = { ...INTEGER, flags: [flag("exact", 0)] };
const FLOATING: Row = { form: "binary", domain: "float", flags: FAST_MATH };
const CAST: Row = { form: "cast" };

/** The comment on each row gives its operands in order; `detail` is `Instruction.detail`. */
const ROWS = {
  add: WRAPPING, // left, right
  sub: WRAPPING,
  mul: WRAPPING,
  shl: WRAPPING,
  udiv: DIVIDING,
  sdiv: DIVIDING,
  lshr: DIVIDING,
  ashr: DIVIDING,
  urem: INTEGER,
  srem: INTEGER,
  and: INTEGER,
  or: { ...INTEGER, flags: [flag("disjoint", 0, 18)] },
  xor: INTEGER,
  fadd: FLOATING,
  fsub: FLOATING,
  fmul: FLOATING,
  fdiv: FLOATING,
  frem: FLOATING,
  fneg: { form: "unary", domain: "float", flags: FAST_MATH }, // value
  freeze: { form: "unary" },
  trunc: { ...CAST, flags: [flag("nuw", 0, 19), flag("nsw", 1, 19)] }, // value
  zext: { ...CAST, flags: [flag("nneg", 0, 18)] },
  sext: CAST,
  fptrunc: { ...CAST, flags: fastMath(20) },
  fpext: { ...CAST, flags: fastMath(20) },
  fptoui: CAST,
  fptosi: CAST,
  uitofp: { ...CAST, flags: [...fastMath(23, 1), flag("nneg", 0, 19)] },
  sitofp: { ...CAST, flags: fastMath(23) },
  ptrtoint: CAST,
  ptrtoaddr: { ...CAST, since: 22 },
  inttoptr: CAST,
  bitcast: CAST,
  addrspacecast: CAST,
  icmp: { form: "compare", domain: "integer", flags: [flag("samesign", 0, 20)] }, // left, right; detail: the predicate
  fcmp: { form: "compare", domain: "float", flags: FAST_MATH },
  alloca: { form: "alloca", flags: [flag("inalloca", 5), flag("swifterror", 7)] }, // count; detail: the allocated type
  load: { form: "load", flags: [flag("volatile")] }, // pointer
  store: { form: "store", flags: [flag("volatile")] }, // value, pointer
  getelementptr: { form: "getelementptr", flags: [flag("inbounds", 0), flag("nusw", 1, 19), flag("nuw", 2, 19)] }, // pointer, indices…; detail: the type
  fence: { form: "fence" },
  cmpxchg: { form: "cmpxchg", flags: [flag("weak"), flag("volatile")] }, // pointer, expected, replacement
  atomicrmw: { form: "atomicrmw", flags: [flag("volatile"), flag("elementwise", 5, 23)] }, // pointer, value; detail: the operation
  phi: { form: "phi", flags: FAST_MATH }, // (value, block)…
  select: { form: "select", flags: FAST_MATH }, // condition, if true, if false
  call: { form: "call", flags: FAST_MATH }, // callee, arguments…, bundle operands…; detail: a CallSite
  invoke: { form: "call", terminator: true }, // as call, then the normal and the unwind block
  callbr: { form: "call", terminator: true }, // as call, then the fall-through block and the indirect blocks…
  va_arg: { form: "va_arg" }, // list
  extractelement: { form: "extractelement" }, // vector, index
  insertelement: { form: "insertelement" }, // vector, element, index
  shufflevector: { form: "shufflevector" }, // vector, vector, constant mask
  extractvalue: { form: "extractvalue" }, // aggregate; detail: the indices
  insertvalue: { form: "insertvalue" }, // aggregate, element; detail: the indices
  ret: { form: "ret", terminator: true }, // value, if any
  br: { form: "br", terminator: true }, // block; or condition, block if true, block if false
  switch: { form: "switch", terminator: true }, // value, default block, (constant, block)…
  indirectbr: { form: "indirectbr", terminator: true }, // address, blocks…
  unreachable: { form: "unreachable", terminator: true },
  resume: { form: "resume", terminator: true }, // exception
  landingpad: { form: "landingpad", flags: [flag("cleanup")] }, // clauses…: one of array type is a filter
  catchswitch: { form: "catchswitch", terminator: true }, // parent pad, unwind block if `unwinds`, handlers…
  catchpad: { form: "pad" }, // catchswitch, arguments…
  cleanuppad: { form: "pad" }, // parent pad, arguments…
  catchret: { form: "catchret", terminator: true }, // catchpad, block
  cleanupret: { form: "cleanupret", terminator: true }, // cleanuppad, unwind block if `unwinds`
} as const satisfies Record<string, Row>;

/** The name of an instruction. */
export type Opcode = keyof typeof ROWS;

export interface OpcodeInfo {
  readonly name: Opcode;
  /** Its place in `OPCODES`, for tables that are arrays. */
  readonly index: number;
  readonly form: Form;
  readonly flagRows: readonly FlagRow[];
  /** The name of each of `flagRows`. */
  readonly flags: readonly Flag[];
  /** The bits that each of `flags` sets. */
  readonly flagBits: readonly number[];
  readonly domain: "integer" | "float" | undefined;
  /** Whether it rounds, compares or converts floats. `fneg` only flips a bit. */
  readonly computesFloats: boolean;
  readonly terminator: boolean;
  readonly since: number | undefined;
}

function describeOpcode([name, row]: [string, Row], index: number): [string, OpcodeInfo] {
  const { form, flags: flagRows = [], domain, terminator = false, since } = row;
  const flags = flagRows.map((each) => each.name);
  const flagBits = flags.map(bitsOfFlag);
  const computesFloats = form === "cast" ? name.includes("fp") : domain === "float" && form !== "unary";
  return [
    name,
    { name: name as Opcode, index, form, flagRows, flags, flagBits, domain, computesFloats, terminator, since },
  ];
}

export const OPCODES = Object.fromEntries(Object.entries(ROWS).map(describeOpcode)) as Readonly<
  Record<Opcode, OpcodeInfo>
>;

/** The flags among `bits`, as LLVM prints them: none that an earlier one implies. */
export function flagsOf(info: OpcodeInfo, bits: number): Flag[] {
  const flags: Flag[] = [];
  let left = bits;
  for (const flag of info.flags) {
    const wanted = bitsOfFlag(flag);
    if ((left & wanted) !== wanted) continue;
    flags.push(flag);
    left &= ~wanted;
  }
  return flags;
}

/** `bits` without the flags that came after a version of LLVM. A program means the same without them. */
export function flagsAsOf({ flagRows }: OpcodeInfo, bits: number, llvm: number): number {
  let dropped = 0;
  let implied = 0;
  for (const { name, since = llvm } of flagRows) {
    const own = bitsOfFlag(name);
    if (since > llvm) dropped |= own;
    else if ((bits & own) === own) implied |= own;
  }
  return (bits & ~dropped) | implied;
}

/** In the order of their codes in bitcode, which start at 32. */
export const INT_PREDICATES = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"] as const;
/** How `icmp` compares: `u` reads its operands as unsigned, `s` as signed. */
export type IntPredicate = (typeof INT_PREDICATES)[number];

/** In the order of their codes in bitcode. */
// biome-ignore format: ordered predicates, then unordered ones
export const FLOAT_PREDICATES = [
  "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
  "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
] as const;
/** How `fcmp` compares: with a NaN, an `o` predicate is false and a `u` predicate is true. */
export type FloatPredicate = (typeof FLOAT_PREDICATES)[number];

/** In the order of their codes in bitcode, which start at 1. */
export const ORDERINGS = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"] as const;
/** The memory ordering of an atomic operation. */
export type Ordering = (typeof ORDERINGS)[number];

interface AtomicOperationInfo {
  readonly domain: "integer" | "float" | "any";
  readonly since?: number;
}

/** In the order of their codes in bitcode. */
export const ATOMIC_OPERATIONS = {
  xchg: { domain: "any" },
  add: { domain: "integer" },
  sub: { domain: "integer" },
  and: { domain: "integer" },
  nand: { domain: "integer" },
  or: { domain: "integer" },
  xor: { domain: "integer" },
  max: { domain: "integer" },
  min: { domain: "integer" },
  umax: { domain: "integer" },
  umin: { domain: "integer" },
  fadd: { domain: "float" },
  fsub: { domain: "float" },
  fmax: { domain: "float" },
  fmin: { domain: "float" },
  uinc_wrap: { domain: "integer" },
  udec_wrap: { domain: "integer" },
  usub_cond: { domain: "integer", since: 20 },
  usub_sat: { domain: "integer", since: 20 },
  fmaximum: { domain: "float", since: 21 },
  fminimum: { domain: "float", since: 21 },
  fmaximumnum: { domain: "float", since: 23 },
  fminimumnum: { domain: "float", since: 23 },
} as const satisfies Record<string, AtomicOperationInfo>;
/** What `atomicrmw` does to memory. */
export type AtomicOperation = keyof typeof ATOMIC_OPERATIONS;

export const TAIL_KINDS = ["tail", "musttail", "notail"] as const;
/** The tail-call marker that comes before `call`. */
export type TailKind = (typeof TAIL_KINDS)[number];

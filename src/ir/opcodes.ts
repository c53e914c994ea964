// Every instruction and instruction flag, described once for the builder, verifier, printer, parser and bitcode.

/** The bits of `Instruction.bits`. Alignment and orderings sit above them: see instruction-bits.ts. */
export const FLAG_BITS = {
  reassoc: 1 << 0,
  nnan: 1 << 1,
  ninf: 1 << 2,
  nsz: 1 << 3,
  arcp: 1 << 4,
  contract: 1 << 5,
  afn: 1 << 6,
  /** Implies `nusw`, whose bit is set with it. */
  inbounds: 1 << 7,
  nusw: 1 << 8,
  nuw: 1 << 9,
  nsw: 1 << 10,
  exact: 1 << 11,
  disjoint: 1 << 12,
  nneg: 1 << 13,
  samesign: 1 << 14,
  weak: 1 << 15,
  volatile: 1 << 16,
  inalloca: 1 << 17,
  swifterror: 1 << 18,
  /** Shares a bit with a flag that no landingpad has, as do those below. */
  cleanup: 1 << 15,
  /** The catchswitch or cleanupret unwinds to a block, its operand 1, and not to the caller. */
  unwinds: 1 << 16,
} as const;

/** A flag of an instruction, as LLVM spells it. `fast` stands for all seven fast-math flags. */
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

interface Row {
  readonly form: Form;
  /** The flags that it may have, in LLVM's print order. */
  readonly flags?: readonly Flag[];
  /** What arithmetic and comparisons work on. */
  readonly domain?: "integer" | "float";
  readonly terminator?: true;
  /** The first version of LLVM that has it, where that is above 16. */
  readonly since?: number;
  /** The same for its flags, apart from `inbounds`. A program means the same without them. */
  readonly flagsSince?: number;
}

const FAST_MATH: readonly Flag[] = ["fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
const INTEGER: Row = { form: "binary", domain: "integer" };
const WRAPPING: Row = { ...INTEGER, flags: ["nuw", "nsw"] };
const DIVIDING: Row = { ...INTEGER, flags: ["exact"] };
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
  or: { ...INTEGER, flags: ["disjoint"], flagsSince: 18 },
  xor: INTEGER,
  fadd: FLOATING,
  fsub: FLOATING,
  fmul: FLOATING,
  fdiv: FLOATING,
  frem: FLOATING,
  fneg: { form: "unary", domain: "float", flags: FAST_MATH }, // value
  freeze: { form: "unary" },
  trunc: { ...CAST, flags: ["nuw", "nsw"], flagsSince: 19 }, // value
  zext: { ...CAST, flags: ["nneg"], flagsSince: 18 },
  sext: CAST,
  fptrunc: { ...CAST, flags: FAST_MATH, flagsSince: 20 },
  fpext: { ...CAST, flags: FAST_MATH, flagsSince: 20 },
  fptoui: CAST,
  fptosi: CAST,
  uitofp: { ...CAST, flags: ["nneg"], flagsSince: 19 },
  sitofp: CAST,
  ptrtoint: CAST,
  ptrtoaddr: { ...CAST, since: 22 },
  inttoptr: CAST,
  bitcast: CAST,
  addrspacecast: CAST,
  icmp: { form: "compare", domain: "integer", flags: ["samesign"], flagsSince: 20 }, // left, right; detail: the predicate
  fcmp: { form: "compare", domain: "float", flags: FAST_MATH },
  alloca: { form: "alloca", flags: ["inalloca", "swifterror"] }, // count; detail: the allocated type
  load: { form: "load", flags: ["volatile"] }, // pointer
  store: { form: "store", flags: ["volatile"] }, // value, pointer
  getelementptr: { form: "getelementptr", flags: ["inbounds", "nusw", "nuw"], flagsSince: 19 }, // pointer, indices…; detail: the type
  fence: { form: "fence" },
  cmpxchg: { form: "cmpxchg", flags: ["weak", "volatile"] }, // pointer, expected, replacement
  atomicrmw: { form: "atomicrmw", flags: ["volatile"] }, // pointer, value; detail: the operation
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
  landingpad: { form: "landingpad", flags: ["cleanup"] }, // clauses…: one of array type is a filter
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
  readonly flags: readonly Flag[];
  /** The bits that each of `flags` sets. */
  readonly flagBits: readonly number[];
  readonly domain: "integer" | "float" | undefined;
  readonly terminator: boolean;
  readonly since: number | undefined;
  readonly flagsSince: number | undefined;
}

function describeOpcode([name, row]: [string, Row], index: number): [string, OpcodeInfo] {
  const { form, flags = [], domain, terminator = false, since, flagsSince } = row;
  const flagBits = flags.map(bitsOfFlag);
  return [name, { name: name as Opcode, index, form, flags, flagBits, domain, terminator, since, flagsSince }];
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
} as const satisfies Record<string, AtomicOperationInfo>;
/** What `atomicrmw` does to memory. */
export type AtomicOperation = keyof typeof ATOMIC_OPERATIONS;

export const TAIL_KINDS = ["tail", "musttail", "notail"] as const;
/** The marker before `call`. */
export type TailKind = (typeof TAIL_KINDS)[number];

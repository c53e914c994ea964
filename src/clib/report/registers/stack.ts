// Where the arguments that miss the registers lie, in bytes from the stack pointer at the call instruction.
import { usesWin64 } from "../../../abi/classify.ts";
import { dataLayoutOf } from "../../../abi/ir-types.ts";
import type { IrSlot } from "../../../abi/prototype.ts";
import type { CallingConvention } from "../../../ir/calling-conventions.ts";
import { i128, ppc_fp128, type Type } from "../../../ir/types.ts";
import { alignTo } from "../../../support/alignment.ts";
import type { AbiVariant } from "../../../target/abi.ts";
import type { Target } from "../../../target/target.ts";
import { leaves } from "./bank.ts";

interface StackRules {
  /** The bytes below the first argument. */
  readonly start: number;
  /** Each argument takes a multiple of this, and is aligned to it. By default it is the size of a pointer. */
  readonly slot?: number;
  /** No value is aligned to more than this, unless it is `byval`. */
  readonly maxAlign: number;
  /** The types that are aligned to a slot and no more. */
  readonly isUnaligned?: (type: Type) => boolean;
  /** Whether arguments in registers have a place in the area too. */
  readonly hasHomes?: boolean;
}

const I386: StackRules = { start: 0, maxAlign: 4 };
const AARCH64: StackRules = { start: 0, maxAlign: 16 };
/** Every argument is 8 bytes, or an address. */
const WIN64: StackRules = { start: 32, maxAlign: 8 };

const RULES: Record<AbiVariant, StackRules | undefined> = {
  "sysv-x86-64": { start: 0, maxAlign: 64 },
  win64: WIN64,
  "sysv-i386": I386,
  win32: I386,
  aapcs64: AARCH64,
  "apple-arm64": { ...AARCH64, slot: 1 },
  "windows-arm64": AARCH64,
  arm64ec: AARCH64,
  aapcs: { start: 0, maxAlign: 8 },
  riscv: { start: 0, maxAlign: 16 },
  loongarch: { start: 0, maxAlign: 16 },
  elfv2: {
    start: 32,
    maxAlign: 16,
    isUnaligned: (type) => type === i128 || leaves(type)[0] === ppc_fp128,
    hasHomes: true,
  },
  s390x: { start: 160, maxAlign: 8 },
  wasm: undefined,
  bpf: undefined,
  nvptx: undefined,
  spir: undefined,
};

/** Hands out the stack of one call. */
export class StackArea {
  private readonly target: Target;
  private readonly rules: StackRules | undefined;
  private readonly isWin64: boolean;
  private end: number;

  constructor(target: Target, convention: CallingConvention) {
    const isX64 = target.arch === "x86_64";
    this.target = target;
    this.isWin64 = isX64 && usesWin64({ target, convention });
    const variant = this.isWin64 ? "win64" : isX64 ? "sysv-x86-64" : target.abi.variant;
    // Under ms_abi, Apple's systems do not pack arguments.
    this.rules = convention === "win64cc" && !isX64 ? AARCH64 : RULES[variant];
    this.end = this.rules?.start ?? 0;
  }

  /** The offset of the part of an IR argument that follows its `registers`, if it has such a part. */
  place({ type, attributes }: IrSlot, registers: number, isOnStack: boolean): number | undefined {
    const { rules, target } = this;
    if (rules === undefined || !(isOnStack || rules.hasHomes)) return undefined;
    const layout = dataLayoutOf(target);
    const word = target.pointerBits / 8;
    const { slot = word, maxAlign, hasHomes } = rules;
    const size = this.isWin64 ? word : layout.sizeOf(attributes.byval ?? type);
    const natural = rules.isUnaligned?.(type)
      ? slot
      : Math.min(attributes.alignstack ?? layout.alignOf(type), maxAlign);
    const align = Math.max(attributes.byval ? (attributes.align ?? slot) : natural, slot);
    const inRegisters = registers * word;

    const isContinued = registers > 0 && !hasHomes;
    const offset = isContinued ? this.end : alignTo(this.end, align);
    this.end = offset + alignTo(isContinued ? size - inRegisters : size, slot);
    if (!isOnStack) return undefined;
    return hasHomes ? offset + inRegisters : offset;
  }
}

import { areSameItems } from "../support/lists.ts";
import type { CallSite } from "./call-site.ts";
import type { Detail } from "./instruction.ts";
import { FLAG_MASK } from "./instruction-bits.ts";
import { flagsAsOf, OPCODES, type OpcodeInfo } from "./opcodes.ts";
import type { Type } from "./types.ts";
import { DEFAULT_LLVM, isRecent } from "./versions.ts";

/** What an instruction does, apart from its operands. It never changes, so instructions that are alike share one. */
export class Variant {
  readonly info: OpcodeInfo;
  /** Flags, alignment and orderings. */
  readonly bits: number;
  readonly detail: Detail;
  /** Whether the default LLVM lacks its opcode, a flag or an attribute. */
  readonly isRecent: boolean;
  /** Whether it is recent, or may be for some types. */
  readonly mayBeRecent: boolean;

  constructor(info: OpcodeInfo, bits: number, detail: Detail) {
    this.info = info;
    this.bits = bits;
    this.detail = detail;
    this.isRecent =
      isRecent(info.since) ||
      ((bits & FLAG_MASK) !== 0 && flagsAsOf(info, bits, DEFAULT_LLVM) !== bits) ||
      (info.form === "call" && (detail as CallSite | null)?.attributes.isRecent === true);
    this.mayBeRecent = this.isRecent || info.form === "atomicrmw";
  }
}

/** By opcode: the variant with no bits and no detail. */
const PLAIN = Object.values(OPCODES).map((info) => new Variant(info, 0, null));

/** Sharing only saves memory, so a cache of recent variants will do, and no table grows without end. */
const CACHE_BITS = 10;
const recent = new Array<Variant>(1 << CACHE_BITS).fill(PLAIN[0]);
/** How many neighbouring places a variant may be in. */
const WAYS = 4;

export function variantOf(info: OpcodeInfo, bits: number, detail: Detail): Variant {
  return bits === 0 && detail === null ? PLAIN[info.index] : findVariant(info, bits, detail);
}

function findVariant(info: OpcodeInfo, bits: number, detail: Detail): Variant {
  const hash = Math.imul(bits ^ info.index ^ (hashOf(info, detail) << 7), 0x9e3779b1);
  const start = (hash >>> (32 - CACHE_BITS)) & -WAYS;
  for (let at = start; at < start + WAYS; at++) {
    const variant = recent[at];
    if (variant.bits === bits && variant.info === info && isSameDetail(variant.detail, detail)) return variant;
  }
  for (let at = start + WAYS - 1; at > start; at--) recent[at] = recent[at - 1];
  recent[start] = new Variant(info, bits, detail);
  return recent[start];
}

function isSameDetail(first: Detail, second: Detail): boolean {
  return first === second || (Array.isArray(first) && Array.isArray(second) && areSameItems(first, second));
}

function hashOf({ form }: OpcodeInfo, detail: Detail): number {
  if (detail === null) return 0;
  if (form === "alloca" || form === "getelementptr") return (detail as Type).id;
  if (form === "call") return (detail as CallSite).functionType.id;
  if (typeof detail === "string") return detail.charCodeAt(0) + 3 * detail.charCodeAt(detail.length - 1);
  return (detail as readonly number[])[0] ?? 0;
}

import type { Detail } from "./instruction.ts";
import { OPCODES, type OpcodeInfo } from "./opcodes.ts";

/** What an instruction does, apart from its operands. It never changes, so instructions that are alike share one. */
export class Variant {
  readonly info: OpcodeInfo;
  /** Flags, alignment and orderings. */
  readonly bits: number;
  readonly detail: Detail;

  constructor(info: OpcodeInfo, bits: number, detail: Detail) {
    this.info = info;
    this.bits = bits;
    this.detail = detail;
  }
}

/** Sharing only saves memory, so a few recent variants of each opcode will do, and no table grows without end. */
const RECENT = 8;
const recent: Variant[] = Object.values(OPCODES).flatMap((info) => Array(RECENT).fill(new Variant(info, 0, null)));
/** By opcode: the place among its recent variants that was filled last. The first always has the plain one. */
const lastFilled = new Uint8Array(recent.length / RECENT);

export function variantOf(info: OpcodeInfo, bits: number, detail: Detail): Variant {
  return bits === 0 && detail === null ? recent[info.index * RECENT] : findVariant(info, bits, detail);
}

function findVariant(info: OpcodeInfo, bits: number, detail: Detail): Variant {
  for (let at = info.index * RECENT + 1, end = at + RECENT - 1; at < end; at++) {
    const variant = recent[at];
    if (variant.bits === bits && variant.detail === detail) return variant;
  }
  return addVariant(new Variant(info, bits, detail));
}

function addVariant(variant: Variant): Variant {
  const { index } = variant.info;
  lastFilled[index] = (lastFilled[index] % (RECENT - 1)) + 1;
  recent[index * RECENT + lastFilled[index]] = variant;
  return variant;
}

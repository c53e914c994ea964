// The registers of the Arm conventions: AAPCS64, 6.8.2, and AAPCS, 6.5 and 7.1.2.

import { dataLayoutOf } from "../../../abi/ir-types.ts";
import { double, float, type Type } from "../../../ir/types.ts";
import type { Target } from "../../../target/target.ts";
import { type Allocator, Bank, bitsOf, isIntegral, isPlainVector, leaves, type Places, STACK } from "./bank.ts";

export function aarch64Allocator(target: Target): Allocator {
  const place = (type: Type, integers: Bank, vectors: Bank): Places => {
    const parts = leaves(type);
    if (parts.every((part) => part.kind === "float" || isPlainVector(part, [64, 128]))) {
      return vectors.takeAll(parts.length);
    }
    if (!parts.every(isIntegral)) return undefined;
    if (bitsOf(type) <= 64) return integers.takeAll(parts.length);
    if (target.abi.variant !== "apple-arm64") integers.skipToEven();
    return integers.takeAll(2);
  };
  const banks = () => [Bank.numbered("x", 0, 7), Bank.numbered("v", 0, 7)] as const;
  const argumentBanks = banks();
  return {
    result: (type) => place(type, ...banks()),
    argument: ({ type, attributes }) => (attributes.sret && !attributes.inreg ? ["x8"] : place(type, ...argumentBanks)),
  };
}

const VFP_PREFIXES: Record<number, string> = { 1: "s", 2: "d", 4: "q" };

/** s0 to s15, which pair up as d0 to d7 and q0 to q3. A later float fills a gap that a double left. */
class VfpBank {
  private readonly isFree = new Array<boolean>(16).fill(true);

  take(count: number, words: number): string[] {
    for (let start = 0; start + count * words <= this.isFree.length; start += words) {
      if (!this.isFree.slice(start, start + count * words).every(Boolean)) continue;
      this.isFree.fill(false, start, start + count * words);
      return Array.from({ length: count }, (_, index) => VFP_PREFIXES[words] + (start / words + index));
    }
    this.isFree.fill(false);
    return [STACK];
  }
}

export function armAllocator(target: Target, usesVfp: boolean): Allocator {
  const layout = dataLayoutOf(target);
  const vectorWidths = target.hasFeature("neon") ? [64, 128] : [];
  const isFloating = (part: Type) => part === float || part === double || isPlainVector(part, vectorWidths);
  let hasUsedStack = false;

  const place = (type: Type, core: Bank, vfp: VfpBank): Places => {
    const parts = leaves(type);
    if (usesVfp && parts.every(isFloating)) return vfp.take(parts.length, bitsOf(parts[0]) / 32);
    if (!parts.every((part) => isIntegral(part) || part === float || part === double)) return undefined;
    if (usesVfp && !parts.every(isIntegral)) return undefined;
    return inCore(layout.sizeOf(type), layout.alignOf(type), core);
  };
  const inCore = (size: number, align: number, core: Bank): Places => {
    if (align > 4) core.skipToEven();
    // A value is split between registers and the stack only while the stack is still empty.
    return hasUsedStack ? core.takeAll(Math.ceil(size / 4)) : core.take(Math.ceil(size / 4));
  };
  const [core, vfp] = [Bank.numbered("r", 0, 3), new VfpBank()];
  return {
    result: (type) => place(type, Bank.numbered("r", 0, 3), new VfpBank()),
    argument({ type, attributes: { byval, align = 4 } }) {
      const places = byval ? inCore(layout.sizeOf(byval), align, core) : place(type, core, vfp);
      hasUsedStack ||= places?.includes(STACK) ?? false;
      return places;
    },
  };
}

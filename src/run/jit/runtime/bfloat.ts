// The conversions that LLVM calls for `bfloat`. GCC's library has had them only since GCC 13, and Apple's lacks them.
import type { Target } from "../../../target/target.ts";

/** The helper that narrows each type. */
const NARROWERS = { double: "__truncdfbf2", x86_fp80: "__truncxfbf2", fp128: "__trunctfbf2" };

export const BFLOAT_HELPERS = ["__truncsfbf2", "__extendbfsf2", ...Object.values(NARROWERS)];

/**
 * Rounding to `float` and then to `bfloat` could round twice. So the first step rounds to odd, which keeps the fact
 * that it was inexact (Boldo and Melquiond, "When double rounding is odd").
 */
const narrower = (type: string, name: string) => `
define weak bfloat @${name}(${type} %wide) {
  %nearest = fptrunc ${type} %wide to float
  %back = fpext float %nearest to ${type}
  %bits = bitcast float %nearest to i32
  %is_inexact = fcmp one ${type} %back, %wide
  %is_above = fcmp ogt ${type} %back, %wide
  %is_negative = icmp slt i32 %bits, 0
  %is_outward = xor i1 %is_above, %is_negative
  %step = zext i1 %is_outward to i32
  %inward = sub i32 %bits, %step
  %odd = or i32 %inward, 1
  %chosen = select i1 %is_inexact, i32 %odd, i32 %bits
  %single = bitcast i32 %chosen to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}`;

/** Weak definitions of the helpers that a target's back end may call. */
export function bfloatHelpersIR({ family, objectFormat }: Target): string {
  const has: Record<string, boolean> = { double: true, x86_fp80: family === "x86", fp128: objectFormat === "elf" };
  const narrowers = Object.entries(NARROWERS).filter(([type]) => has[type]);
  return `
define weak bfloat @__truncsfbf2(float %single) {
  %bits = bitcast float %single to i32
  %upper = lshr i32 %bits, 16
  %is_odd = and i32 %upper, 1
  %bias = add i32 %is_odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %upper, 64
  %is_nan = fcmp uno float %single, 0.0
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}

define weak float @__extendbfsf2(bfloat %narrow) {
  %short = bitcast bfloat %narrow to i16
  %bits = zext i16 %short to i32
  %shifted = shl i32 %bits, 16
  %result = bitcast i32 %shifted to float
  ret float %result
}
${narrowers.map(([type, name]) => narrower(type, name)).join("\n")}`;
}

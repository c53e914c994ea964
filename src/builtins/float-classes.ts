// Float classification and the comparisons that are quiet on NaN. Where C gives a truth value, these give an `i1`.
import type { Builder } from "../build/builder.ts";
import { c } from "../c/constructors.ts";
import { type FloatType, type IntegerType, i32, i64, intType } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { floatOperands, NEEDS_FLOATS } from "./maths.ts";
import { type BuiltinConstant, type BuiltinOperand, GENERIC, type Site } from "./site.ts";
import { row, rowsFor } from "./table.ts";

type Int = Value<IntegerType>;

/** The masks of `llvm.is.fpclass`. */
const CLASSES = { nan: 0x3, inf: 0x204, finite: 0x1f8, normal: 0x108, subnormal: 0x90, zero: 0x60, signaling: 0x1 };
const EVERY_CLASS = 0x3ff;

const COMPARISONS = {
  greater: "ogt",
  greaterequal: "oge",
  less: "olt",
  lessequal: "ole",
  lessgreater: "one",
  unordered: "uno",
} as const;

const operand = (site: Site, x: BuiltinOperand) => site.float(x, "the operand", GENERIC);

function isOfClass(b: Builder, value: Value, mask: number): Int {
  return b.intrinsic("is.fpclass", [value, i32.const(mask)]);
}

function signBit(b: Builder, value: Value<FloatType>): Int {
  const bits = b.bitcast(value, intType(value.type.bits));
  // A double-double has the sign of its larger half, which a little-endian cast puts in the low bits.
  return b.icmp("slt", value.type.format === "ppc_fp128" ? b.trunc(bits, i64) : bits, 0);
}

export const FLOAT_CLASSES = {
  ...rowsFor(["is", ""], CLASSES, (mask) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x"],
      does: "Whether a float of any width is of that class, as an `i1`.",
      emit: (site, x: BuiltinOperand) => isOfClass(site.b, operand(site, x), mask),
    }),
  ),
  isfpclass: row({
    ...NEEDS_FLOATS,
    params: ["x", "mask"],
    does: "Whether it is of any class in a mask of `llvm.is.fpclass` (0 to 1023), as an `i1`.",
    emit: (site, x: BuiltinOperand, mask: BuiltinConstant) =>
      isOfClass(site.b, operand(site, x), site.constant(mask, "the mask", 0, EVERY_CLASS)),
  }),
  signbit: row({
    params: ["x"],
    does: "Whether the sign bit is set, as an `i1`.",
    emit: (site, x: BuiltinOperand) => signBit(site.b, operand(site, x)),
  }),
  isinf_sign: row({
    ...NEEDS_FLOATS,
    params: ["x"],
    does: "An `i32`: 1 or -1 for an infinity of that sign, and otherwise 0.",
    emit(site, x: BuiltinOperand): Int {
      const { b } = site;
      const value = operand(site, x);
      const isInfinite = isOfClass(b, value, CLASSES.inf);
      return b.select(isInfinite, b.select(signBit(b, value), i32.const(-1), i32.const(1)), i32.const(0));
    },
  }),
  fpclassify: row({
    ...NEEDS_FLOATS,
    params: ["nan", "infinite", "normal", "subnormal", "zero", "x"],
    does: "Picks one of five `int`s by the class of `x`.",
    emit(
      site,
      nan: BuiltinOperand,
      infinite: BuiltinOperand,
      normal: BuiltinOperand,
      subnormal: BuiltinOperand,
      zero: BuiltinOperand,
      x: BuiltinOperand,
    ): Int {
      const { b } = site;
      const value = operand(site, x);
      const answer = (input: BuiltinOperand, what: string) => site.scalar(input, `the result for ${what}`, c.int);
      const answers = [answer(zero, "zero"), answer(nan, "NaN"), answer(infinite, "infinity")];
      const isNormal = isOfClass(b, value, CLASSES.normal);
      const otherwise = b.select(isNormal, answer(normal, "a normal number"), answer(subnormal, "a subnormal one"));
      const masks = [CLASSES.zero, CLASSES.nan, CLASSES.inf];
      return masks.reduceRight((rest, mask, at) => b.select(isOfClass(b, value, mask), answers[at], rest), otherwise);
    },
  }),
  ...rowsFor(["is", ""], COMPARISONS, (predicate) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x", "y"],
      does: "Compares two floats of one width, as an `i1`.",
      emit(site, x: BuiltinOperand, y: BuiltinOperand): Int {
        const [left, right] = floatOperands(site, GENERIC, [x, y]);
        return site.b.fcmp(predicate, left, right);
      },
    }),
  ),
};

// Counting and moving bits, and absolute values.
import type { Builder } from "../build/builder.ts";
import { c } from "../c/constructors.ts";
import { isSigned } from "../c/resolve.ts";
import { type IntegerType, i1, i32 } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { type BuiltinOperand, cTypeOf, GENERIC, knownInteger, type Parameter, type Site } from "./site.ts";
import { row, rowsFor, suffixed } from "./table.ts";

type Int = Value<IntegerType>;

export const SIGNED: Record<"" | "l" | "ll", Parameter> = {
  "": { type: c.int, open: true },
  l: { type: c.long },
  ll: { type: c.longLong },
};
export const UNSIGNED: Record<"" | "l" | "ll", Parameter> = {
  "": { type: c.unsignedInt, open: true },
  l: { type: c.unsignedLong },
  ll: { type: c.unsignedLongLong },
};
const SWAPPABLE = { "": GENERIC, "16": { type: c.uint16_t }, "32": { type: c.uint32_t }, "64": { type: c.uint64_t } };
const SIZED = { ...SWAPPABLE, "8": { type: c.uint8_t } };

const toInt = (b: Builder, count: Value): Int => b.intCast(count, i32, { signed: false });

function countZeros({ b, target }: Site, intrinsic: string, value: Int): Int {
  // As in Clang: where the instruction defines a result for 0, code relies on it, so it is not made poison.
  const definesZero = ["arm", "aarch64", "powerpc", "wasm"].includes(target.family ?? "");
  return b.intrinsic(intrinsic, [value, i1.const(!definesZero)]);
}

const ZERO_COUNTS = {
  clz: { intrinsic: "ctlz", end: "leading" },
  ctz: { intrinsic: "cttz", end: "trailing" },
};

interface Count {
  readonly does: string;
  count(site: Site, value: Int): Value;
}

function counting(parameter: Parameter, { does, count }: Count) {
  return row({
    params: ["value"],
    does,
    emit: (site, value: BuiltinOperand) => toInt(site.b, count(site, site.integer(value, "the value", parameter))),
  });
}

const popcount: Count = {
  does: "The number of 1 bits, as an `i32`.",
  count: ({ b }, value) => b.intrinsic("ctpop", [value]),
};
const parity: Count = {
  does: "The number of 1 bits modulo 2, as an `i32`.",
  count: (site, value) => site.b.and(popcount.count(site, value), 1),
};
const ffs: Count = {
  does: "The position of the lowest 1 bit, counted from 1, as an `i32`; 0 for 0.",
  count({ b }, value) {
    const position = b.add(b.intrinsic<IntegerType>("cttz", [value, i1.const(true)]), 1);
    return b.select(b.icmp("eq", value, 0), value.type.const(0), position);
  },
};
const clrsb: Count = {
  does: "How many bits after the sign bit equal it, as an `i32`.",
  count({ b }, value) {
    const magnitude = b.select(b.icmp("slt", value, 0), b.not(value), value);
    return b.sub(b.intrinsic<IntegerType>("ctlz", [magnitude, i1.const(false)]), 1, { nuw: true });
  },
};

/** The funnel shifts take their amount modulo the width, but casting the amount keeps that only for a power of two. */
function rotation(site: Site, input: BuiltinOperand, type: IntegerType): Int {
  const { b } = site;
  const width = BigInt(type.bits);
  const known = typeof input === "object" ? undefined : knownInteger(input);
  if (known !== undefined) return type.const(((known % width) + width) % width);
  const amount = site.integer(input, "the amount", GENERIC);
  const cType = cTypeOf(input);
  const signed = cType !== undefined && isSigned(cType, site.target);
  const wrapsEvenly = (width & (width - 1n)) === 0n && width <= 2n ** BigInt(amount.type.bits);
  if (wrapsEvenly || (amount.type === type && !signed)) return b.intCast(amount, type, { signed });
  return site.fail(`to rotate an ${type}, the amount must be a number or an unsigned ${type}`);
}

export const INTEGERS = {
  ...suffixed(ZERO_COUNTS, { ...UNSIGNED, s: { type: c.unsignedShort } }, (parameter: Parameter, { intrinsic, end }) =>
    counting(parameter, {
      does: `The number of ${end} 0 bits, as an \`i32\`. Undefined for 0.`,
      count: (site, value) => countZeros(site, intrinsic, value),
    }),
  ),
  ...rowsFor(["", "g"], ZERO_COUNTS, ({ intrinsic, end }) =>
    row({
      params: ["value", "fallback?"],
      does: `The number of ${end} 0 bits at any width, as an \`i32\`. For 0 it is \`fallback\`, or undefined.`,
      emit(site, input: BuiltinOperand, fallback?: BuiltinOperand): Int {
        const { b } = site;
        const value = site.integer(input, "the value", GENERIC);
        if (fallback === undefined) return toInt(b, countZeros(site, intrinsic, value));
        const ifZero = site.scalar(fallback, "the fallback", c.int);
        const count = toInt(b, b.intrinsic(intrinsic, [value, i1.const(true)]));
        return b.select(b.icmp("eq", value, 0), ifZero, count);
      },
    }),
  ),
  ...suffixed({ ffs, clrsb }, SIGNED, counting),
  ...suffixed({ popcount }, { ...UNSIGNED, g: GENERIC }, counting),
  ...suffixed({ parity }, UNSIGNED, counting),
  ...rowsFor(["bswap", ""], { ...SWAPPABLE, g: GENERIC }, (parameter: Parameter) =>
    row({
      params: ["value"],
      does: "Reverses the bytes.",
      emit(site, input: BuiltinOperand): Int {
        const value = site.integer(input, "the value", parameter);
        if (value.type.bits === 8) return value;
        if (value.type.bits % 16 !== 0) site.fail(`the width must be 8 or a multiple of 16, but is ${value.type.bits}`);
        return site.b.intrinsic("bswap", [value]);
      },
    }),
  ),
  ...rowsFor(["bitreverse", ""], SIZED, (parameter: Parameter) =>
    row({
      params: ["value"],
      does: "Reverses the bits.",
      emit: (site, value: BuiltinOperand): Int =>
        site.b.intrinsic("bitreverse", [site.integer(value, "the value", parameter)]),
    }),
  ),
  ...suffixed({ rotateleft: "fshl", rotateright: "fshr" }, SIZED, (parameter: Parameter, intrinsic, name) =>
    row({
      params: ["value", "amount"],
      does: `Rotates ${name.slice("rotate".length)}, by the amount modulo the width.`,
      emit(site, input: BuiltinOperand, amount: BuiltinOperand): Int {
        const value = site.integer(input, "the value", parameter);
        return site.b.intrinsic(intrinsic, [value, value, rotation(site, amount, value.type)]);
      },
    }),
  ),
  ...rowsFor(["", "abs"], SIGNED, (parameter) =>
    row({
      params: ["value"],
      does: "The absolute value of a signed integer. Undefined for the least one.",
      emit: (site, value: BuiltinOperand): Int =>
        site.b.intrinsic("abs", [site.integer(value, "the value", parameter), i1.const(true)]),
    }),
  ),
};

// The maths functions that have intrinsics. None sets `errno`, as under Clang's -fno-math-errno.
import { valueType } from "../abi/ir-types.ts";
import { c } from "../c/constructors.ts";
import type { CType } from "../c/types.ts";
import { structType } from "../ir/compound-types.ts";
import { type FloatType, type IntegerType, i32 } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import type { Target } from "../target/target.ts";
import { type BuiltinObject, cellOf, describeCell, storeCell } from "./cell.ts";
import { type BuiltinOperand, cTypeOf, type Parameter, type Site } from "./site.ts";
import { type Availability, named, row, rowsFor, suffixed } from "./table.ts";

type Float = Value<FloatType>;

const WIDTHS: Record<"" | "f" | "l", Parameter> = {
  "": { type: c.double, open: true },
  f: { type: c.float },
  l: { type: c.longDouble },
};

export const NEEDS_FLOATS: Availability = { except: { bpf: "which has no floating-point arithmetic" } };

/** Operands of one floating type. Where that is left open, a number takes the type of another operand. */
export function floatOperands(site: Site, parameter: Parameter, inputs: readonly BuiltinOperand[]): Float[] {
  const what = (index: number) => (inputs.length > 1 ? `operand ${index + 1}` : "the operand");
  const isTyped = (input: BuiltinOperand) => input instanceof Value || (!parameter.type && cTypeOf(input));
  const first = parameter.open ? inputs.findIndex(isTyped) : -1;
  const model = first < 0 ? undefined : site.float(inputs[first], what(first), parameter);
  return inputs.map((input, index) => {
    if (model && index === first) return model;
    if (model && typeof input === "number") return model.type.const(input);
    const value = site.float(input, what(index), parameter);
    if (!model || value.type === model.type) return value;
    return site.fail(`the operands differ in type: ${model.type} and ${value.type}. Convert one with floatCast`);
  });
}

interface Gap {
  /** The builtins that LLVM 22 cannot compile there. */
  readonly names: RegExp;
  isOpen(target: Target, format: FloatType["format"]): boolean;
  readonly fix?: string;
}

const USE_POW = "Use pow with a base of 10";
const USE_FLOAT = "Widen the operand to float with fpext";
const USE_LIBDEVICE = "Call the function of CUDA's libdevice";
const GAPS: readonly Gap[] = [
  {
    // The long formats are served by the library's functions for long double, and on Linux those for _Float128.
    names: /./,
    isOpen: ({ dataModel, platform }, format) =>
      ["x86_fp80", "ppc_fp128", "fp128"].includes(format) &&
      format !== dataModel.longDoubleFormat &&
      !(format === "fp128" && dataModel.hasFloat128 && platform.hasFloat128Maths),
  },
  { names: /exp10/, isOpen: ({ platform }) => !platform.hasExp10, fix: USE_POW },
  {
    names: /exp10/,
    isOpen: ({ platform }, format) => platform.libc === "apple" && format === "x86_fp80",
    fix: USE_POW,
  },
  {
    names: /exp10/,
    isOpen: ({ platform, osVersion: [major, minor = 0] }) => platform.libc === "apple" && major === 10 && minor < 9,
    fix: "Name a version of macOS from 10.9 on, as in arm64-apple-macosx14",
  },
  { names: /exp10|imum_num/, isOpen: ({ family }, format) => family === "wasm" && format === "fp128" },
  {
    names: /sincos/,
    isOpen: ({ platform, arch }, format) => platform.libc === "bionic" && arch === "x86_64" && format === "fp128",
  },
  // A GPU has no maths library, and its own instructions for these are approximate.
  {
    names: /_(exp(?!2)|log|a?(sin|cos|tan)|pow|l?lr(ound|int)|modf)/,
    isOpen: ({ family }) => family === "nvptx",
    fix: USE_LIBDEVICE,
  },
  { names: /exp2/, isOpen: ({ family }, format) => family === "nvptx" && format === "double", fix: USE_LIBDEVICE },
  { names: /./, isOpen: (_, format) => format === "bfloat", fix: USE_FLOAT },
  { names: /modf/, isOpen: (_, format) => format === "half", fix: USE_FLOAT },
  { names: /canonicalize|frexp/, isOpen: (_, format) => format === "ppc_fp128" },
];

/** The operands of a function that may become a call of the maths library. */
function libraryOperands(site: Site, parameter: Parameter, inputs: readonly BuiltinOperand[]): Float[] {
  const values = floatOperands(site, parameter, inputs);
  const { format } = values[0].type;
  const gap = GAPS.find(({ names, isOpen }) => isOpen(site.target, format) && names.test(site.name));
  if (gap) site.unsupported(`it is missing for ${format} on ${site.target.name}${gap.fix ? `. ${gap.fix}` : ""}`);
  return values;
}

const UNARY = {
  ...named("fabs", "sqrt", "ceil", "floor", "trunc", "round", "roundeven", "rint", "nearbyint", "canonicalize"),
  ...named("exp", "exp2", "exp10", "log", "log2", "log10"),
  ...named("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
};
const BINARY = {
  ...named("pow", "atan2", "copysign"),
  fmod: "frem",
  fmin: "minnum",
  fmax: "maxnum",
  fminimum_num: "minimumnum",
  fmaximum_num: "maximumnum",
};
const TO_INTEGER = { lround: c.long, llround: c.longLong, lrint: c.long, llrint: c.longLong };

/** Stores one part of an intrinsic's result where C's out-parameter points. */
function storeResult(site: Site, object: BuiltinObject, what: string, value: Value): void {
  const cell = cellOf(site, object, what, { writes: true, like: value });
  if (cell.type !== value.type) site.fail(`${what} must be ${value.type}, but is ${describeCell(cell)}`);
  storeCell(site, cell, value);
}

export const MATHS = {
  ...suffixed(UNARY, WIDTHS, (parameter, intrinsic) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x"],
      does: "As in `<math.h>`.",
      emit: (site, x: BuiltinOperand): Float => site.b.intrinsic(intrinsic, libraryOperands(site, parameter, [x])),
    }),
  ),
  ...suffixed(BINARY, WIDTHS, (parameter, intrinsic) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x", "y"],
      does: "As in `<math.h>`.",
      emit(site, x: BuiltinOperand, y: BuiltinOperand): Float {
        const [left, right] = libraryOperands(site, parameter, [x, y]);
        return intrinsic === "frem" ? site.b.frem(left, right) : site.b.intrinsic(intrinsic, [left, right]);
      },
    }),
  ),
  ...rowsFor(["fma", ""], WIDTHS, (parameter) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x", "y", "z"],
      does: "`x * y + z`, rounded once.",
      emit: (site, x: BuiltinOperand, y: BuiltinOperand, z: BuiltinOperand): Float =>
        site.b.intrinsic("fma", libraryOperands(site, parameter, [x, y, z])),
    }),
  ),
  ...suffixed({ ldexp: "`x` times 2", powi: "`x`" }, WIDTHS, (parameter, base, intrinsic) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x", "exponent"],
      does: `${base} to the power of an \`int\`.`,
      emit(site, x: BuiltinOperand, exponent: BuiltinOperand): Float {
        const [value] = libraryOperands(site, parameter, [x]);
        return site.b.intrinsic(intrinsic, [value, site.scalar(exponent, "the exponent", c.int)]);
      },
    }),
  ),
  ...suffixed(TO_INTEGER, WIDTHS, (parameter, result: CType, intrinsic) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x"],
      does: "Rounds to a `long` or a `long long`.",
      emit(site, x: BuiltinOperand): Value<IntegerType> {
        const returns = valueType(result, site.target) as IntegerType;
        return site.b.intrinsic(intrinsic, libraryOperands(site, parameter, [x]), { returns });
      },
    }),
  ),
  ...suffixed({ frexp: "exponent", modf: "whole" }, WIDTHS, (parameter, part, intrinsic) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x", part],
      does: `Gives the fraction, and stores to the object \`${part}\`.`,
      emit(site, x: BuiltinOperand, object: BuiltinObject): Float {
        const { b } = site;
        const [value] = libraryOperands(site, parameter, [x]);
        const returns = structType([value.type, intrinsic === "frexp" ? i32 : value.type]);
        const pair = b.intrinsic(intrinsic, [value], { returns });
        storeResult(site, object, `the object for the ${part}`, b.extractValue(pair, 1));
        return b.extractValue(pair, 0);
      },
    }),
  ),
  ...rowsFor(["sincos", ""], WIDTHS, (parameter) =>
    row({
      ...NEEDS_FLOATS,
      params: ["x", "sine", "cosine"],
      does: "Stores to both objects.",
      emit(site, x: BuiltinOperand, sine: BuiltinObject, cosine: BuiltinObject): void {
        const pair = site.b.intrinsic("sincos", libraryOperands(site, parameter, [x]));
        const parts = [0, 1].map((index) => site.b.extractValue(pair, index));
        storeResult(site, sine, "the object for the sine", parts[0]);
        storeResult(site, cosine, "the object for the cosine", parts[1]);
      },
    }),
  ),
};

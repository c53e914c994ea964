// The predefined macros that describe C's arithmetic types. They follow from the data model.

import type { DataModel, StandardInteger } from "../data-model.ts";
import type { Target } from "../target.ts";
import { type MacroTable, merged } from "./table.ts";

type Rank = "char" | "short" | "int" | "long" | "long long";

interface Integer {
  readonly rank: Rank;
  readonly signed: boolean;
}

const RANKS = {
  char: { signed: "signed char", unsigned: "unsigned char", format: "hh", suffix: "" },
  short: { signed: "short", unsigned: "unsigned short", format: "h", suffix: "" },
  int: { signed: "int", unsigned: "unsigned int", format: "", suffix: "" },
  long: { signed: "long int", unsigned: "long unsigned int", format: "l", suffix: "L" },
  "long long": { signed: "long long int", unsigned: "long long unsigned int", format: "ll", suffix: "LL" },
};

const FLOAT_INTEGERS = ["DIG", "DECIMAL_DIG", "MANT_DIG", "MIN_10_EXP", "MAX_10_EXP", "MIN_EXP", "MAX_EXP"];
const FLOAT_VALUES = ["DENORM_MIN", "EPSILON", "MIN", "MAX", "NORM_MAX"];

/** The characteristics of C23 5.2.5.3.3, in the order of the two lists above. NORM_MAX is MAX unless given. */
const FLOATS = {
  half: "3 5 11 (-4) 4 (-13) 16 5.9604644775390625e-8 9.765625e-4 6.103515625e-5 6.5504e+4",
  float: "6 9 24 (-37) 38 (-125) 128 1.40129846e-45 1.19209290e-7 1.17549435e-38 3.40282347e+38",
  double: `15 17 53 (-307) 308 (-1021) 1024 4.9406564584124654e-324 2.2204460492503131e-16 2.2250738585072014e-308
    1.7976931348623157e+308`,
  x86_fp80: `18 21 64 (-4931) 4932 (-16381) 16384 3.64519953188247460253e-4951 1.08420217248550443401e-19
    3.36210314311209350626e-4932 1.18973149535723176502e+4932`,
  fp128: `33 36 113 (-4931) 4932 (-16381) 16384 6.47517511943802511092443895822764655e-4966
    1.92592994438723585305597794258492732e-34 3.36210314311209350626267781732175260e-4932
    1.18973149535723176508575932662800702e+4932`,
  ppc_fp128: `31 33 106 (-291) 308 (-968) 1024 4.94065645841246544176568792868221e-324
    4.94065645841246544176568792868221e-324 2.00416836000897277799610805135016e-292
    1.79769313486231580793728971405301e+308 8.98846567431157953864652595394501e+307`,
};

function floatMacros(name: string, format: keyof typeof FLOATS, suffix: string): MacroTable {
  const row = FLOATS[format].split(/\s+/);
  const macros: MacroTable = {};
  for (const [at, part] of FLOAT_INTEGERS.entries()) macros[`__${name}_${part}__`] = row[at];
  for (const [at, part] of FLOAT_VALUES.entries()) {
    macros[`__${name}_${part}__`] = (row[FLOAT_INTEGERS.length + at] ?? row.at(-1)) + suffix;
  }
  for (const part of ["DENORM", "INFINITY", "QUIET_NAN"]) macros[`__${name}_HAS_${part}__`] = 1;
  return macros;
}

function standard(name: StandardInteger): Integer {
  return { rank: name.replace("unsigned ", "") as Rank, signed: !name.startsWith("unsigned") };
}

function bitsOf({ rank }: Integer, model: DataModel): number {
  return { char: 8, short: 16, int: 32, long: model.longSize * 8, "long long": 64 }[rank];
}

/** Which of an integer type's macros exist beside `_TYPE__` and `_MAX__`. */
type Part = "width" | "formats" | "constants";

function integerMacros(name: string, type: Integer, model: DataModel, ...parts: Part[]): MacroTable {
  const { signed, rank } = type;
  const row = RANKS[rank];
  const bits = bitsOf(type, model);
  const suffix = (signed || bits < 32 ? "" : "U") + row.suffix;
  const macros: MacroTable = {
    [`__${name}_TYPE__`]: signed ? row.signed : row.unsigned,
    [`__${name}_MAX__`]: `${2n ** BigInt(signed ? bits - 1 : bits) - 1n}${suffix}`,
  };
  if (parts.includes("width")) macros[`__${name}_WIDTH__`] = bits;
  if (parts.includes("formats")) {
    for (const letter of signed ? "di" : "ouxX") macros[`__${name}_FMT${letter}__`] = `"${row.format}${letter}"`;
  }
  if (parts.includes("constants")) {
    macros[`__${name}_C_SUFFIX__`] = suffix;
    macros[`__${name}_C(c)`] = suffix ? `c##${suffix}` : "c";
  }
  return macros;
}

function stdintMacros(model: DataModel, least64: StandardInteger): MacroTable[] {
  const pair = (name: string, rank: Rank, parts: Part[], signedParts: Part[] = []) => [
    integerMacros(name, { rank, signed: true }, model, ...parts, ...signedParts),
    integerMacros(`U${name}`, { rank, signed: false }, model, ...parts),
  ];
  const ranks = { 8: "char", 16: "short", 32: "int", 64: standard(model.int64Type).rank } as const;
  const least = { ...ranks, 64: standard(least64).rank };
  const sized = ([8, 16, 32, 64] as const).flatMap((bits) => [
    ...pair(`INT${bits}`, ranks[bits], ["formats", "constants"]),
    ...pair(`INT_LEAST${bits}`, least[bits], ["formats"], ["width"]),
    ...pair(`INT_FAST${bits}`, least[bits], ["formats"], ["width"]),
  ]);
  return [
    ...sized,
    ...pair("INTMAX", standard(model.intmaxType).rank, ["width", "formats", "constants"]),
    ...pair("INTPTR", standard(model.ptrdiffType).rank, ["width", "formats"]),
  ];
}

export function typeMacros({ dataModel: model, family }: Target): MacroTable {
  const { pointerSize, longSize } = model;
  const [wchar, wint] = [standard(model.wcharType), standard(model.wintType)];
  return merged(
    ...stdintMacros(model, family === "nvptx" ? "long" : model.int64Type),
    integerMacros("SIZE", standard(model.sizeType), model, "width", "formats"),
    integerMacros("PTRDIFF", standard(model.ptrdiffType), model, "width", "formats"),
    integerMacros("WCHAR", wchar, model, "width"),
    integerMacros("WINT", wint, model, "width"),
    floatMacros("FLT", "float", "F"),
    floatMacros("DBL", "double", ""),
    floatMacros("LDBL", model.longDoubleFormat, "L"),
    model.hasFloat16 && floatMacros("FLT16", "half", "F16"),
    `__CHAR_BIT__=8 __BOOL_WIDTH__=1 __SCHAR_MAX__=127 __SHRT_MAX__=32767 __SHRT_WIDTH__=16 __INT_MAX__=2147483647
    __INT_WIDTH__=32 __LONG_LONG_MAX__=9223372036854775807LL __LLONG_WIDTH__=64 __SIG_ATOMIC_MAX__=2147483647
    __SIG_ATOMIC_WIDTH__=32 __SIZEOF_SHORT__=2 __SIZEOF_INT__=4 __SIZEOF_LONG_LONG__=8 __SIZEOF_FLOAT__=4
    __SIZEOF_DOUBLE__=8 __FLT_RADIX__=2 __DECIMAL_DIG__=__LDBL_DECIMAL_DIG__`,
    {
      __CHAR16_TYPE__: "unsigned short",
      __CHAR32_TYPE__: "unsigned int",
      __LONG_MAX__: `${2n ** BigInt(longSize * 8 - 1) - 1n}L`,
      __LONG_WIDTH__: longSize * 8,
      __POINTER_WIDTH__: pointerSize * 8,
      __SIZEOF_LONG__: longSize,
      __SIZEOF_LONG_DOUBLE__: model.longDoubleSize,
      __SIZEOF_POINTER__: pointerSize,
      __SIZEOF_PTRDIFF_T__: pointerSize,
      __SIZEOF_SIZE_T__: pointerSize,
      __SIZEOF_WCHAR_T__: bitsOf(wchar, model) / 8,
      __SIZEOF_WINT_T__: bitsOf(wint, model) / 8,
      __BIGGEST_ALIGNMENT__: model.biggestAlign,
      __BITINT_MAXWIDTH__: Math.max(model.maxBitIntBits, 128),
      __clang_wide_literal_encoding__: `"UTF-${bitsOf(wchar, model)}"`,
    },
    model.hasInt128 && "__SIZEOF_INT128__=16",
    !model.charIsSigned && "__CHAR_UNSIGNED__",
    !wchar.signed && "__WCHAR_UNSIGNED__",
    !wint.signed && "__WINT_UNSIGNED__",
    pointerSize === 8 && longSize === 8 && "_LP64 __LP64__",
    pointerSize === 4 && "_ILP32 __ILP32__",
  );
}

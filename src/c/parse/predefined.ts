// The type names that need no declaration: the compilers' own, and those of stddef.h, stdint.h and their kin.
import type { Target } from "../../target/target.ts";
import { c } from "../constructors.ts";
import { STANDARD_INTEGERS } from "../resolve.ts";
import type { CIntegerType, CType } from "../types.ts";
import { NULLPTR } from "./compatible.ts";

/** The built-in types of Clang and GCC that irsmith cannot describe. */
export const UNSUPPORTED_TYPE_NAME =
  /^(?:_Decimal\d+|_Fract|_Accum|__(?:SV\w+|clang_sv\w+|rvv_\w+|(?:Int|Uint|Float|Poly|Bfloat|Mfloat)\d+\w*_t|mfp8|ibm128|float80|vector_pair|vector_quad|dmr\d+|externref_t|auto_type))$/;

export function predefinedTypes(target: Target): Map<string, CType> {
  const model = target.dataModel;
  const types = new Map<string, CType>();
  const define = (name: string, type: CType) => types.set(name, { ...type, typedefName: name });
  const definePair = (name: string, signed: CIntegerType) => {
    define(`${name}_t`, signed);
    define(`u${name}_t`, { ...signed, signed: false });
  };

  const exact = { 8: c.signedChar, 16: c.short, 32: c.int, 64: STANDARD_INTEGERS[model.int64Type] };
  const byName = { "signed char": c.signedChar, short: c.short, int: c.int, long: c.long };
  const fast = {
    8: byName[model.fast8Type],
    16: byName[model.fast16Type],
    32: byName[model.fast32Type],
    64: exact[64],
  };
  for (const bits of [8, 16, 32, 64] as const) {
    definePair(`int${bits}`, exact[bits]);
    definePair(`int_least${bits}`, exact[bits]);
    definePair(`int_fast${bits}`, fast[bits]);
  }
  const ptrdiff = STANDARD_INTEGERS[model.ptrdiffType];
  definePair("intptr", ptrdiff);
  definePair("intmax", STANDARD_INTEGERS[model.intmaxType]);

  const named: Record<string, CType> = {
    size_t: STANDARD_INTEGERS[model.sizeType],
    ssize_t: ptrdiff,
    ptrdiff_t: ptrdiff,
    wchar_t: STANDARD_INTEGERS[model.wcharType],
    wint_t: STANDARD_INTEGERS[model.wintType],
    char8_t: c.unsignedChar,
    char16_t: c.unsignedShort,
    char32_t: c.unsignedInt,
    bool: c.bool,
    nullptr_t: NULLPTR,
    max_align_t: maxAlignType(target),
    va_list: c.va_list,
    __builtin_va_list: c.va_list,
    __builtin_ms_va_list: c.pointer(c.char),
    __int128_t: c.int128,
    __uint128_t: c.unsignedInt128,
    _Float32: c.float,
    _Float64: c.double,
    _Float32x: c.double,
    _Float64x: model.longDoubleFormat === "ppc_fp128" ? c.float128 : c.longDouble,
    _Float128: model.longDoubleFormat === "fp128" ? c.longDouble : c.float128,
  };
  if (model.longDoubleFormat === "ppc_fp128") named.__ibm128 = c.longDouble;
  if (model.longDoubleFormat === "x86_fp80") named.__float80 = c.longDouble;
  for (const name in named) define(name, named[name]);
  return types;
}

function maxAlignType({ dataModel }: Target): CType {
  if (dataModel.maxAlignType === "long double") return c.longDouble;
  return c.struct(undefined, { __max_align_ll: { type: c.longLong, align: 8 }, __max_align_ld: c.longDouble });
}

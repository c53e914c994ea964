// The type names that need no declaration: the compilers' own, and those of stddef.h, stdint.h and their kin.
import type { Architecture, Target } from "../../target/target.ts";
import { c } from "../constructors.ts";
import { STANDARD_INTEGERS } from "../resolve.ts";
import type { CIntegerType, CType } from "../types.ts";
import type { Directives } from "./directives.ts";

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
  const fast = { ...exact, ...fastIntegers(target) };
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
    nullptr_t: c.voidPointer,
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

/** Each C library has its own idea of the fastest 16-bit and 32-bit integers. */
function fastIntegers({ os, environment }: Target): { 16?: CIntegerType; 32?: CIntegerType } {
  if (environment === "msvc" || environment === "musl") return { 16: c.int };
  return os === "linux" ? { 16: c.long, 32: c.long } : {};
}

function maxAlignType({ os, environment }: Target): CType {
  if (environment === "msvc" || os === "macos") return c.longDouble;
  return c.struct(undefined, { __max_align_ll: { type: c.longLong, align: 8 }, __max_align_ld: c.longDouble });
}

const ARCHITECTURE_MACROS: Partial<Record<Architecture, string>> = {
  x86_64: "__x86_64__",
  i686: "__i386__",
  aarch64: "__AARCH64EL__",
  aarch64_be: "__AARCH64EB__",
  arm64ec: "__arm64ec__",
  armv7: "__arm__",
  riscv64: "__riscv",
  riscv32: "__riscv",
  powerpc64le: "__powerpc64__",
  s390x: "__s390x__",
  wasm32: "__wasm32__",
  bpfel: "__BPF__",
  spir64: "__SPIR64__",
  spirv64: "__SPIRV64__",
};

/** Whether a preprocessor's own macros show that it worked for some other target. */
export function isForOtherTarget(directives: Directives, target: Target): boolean {
  const has = (name: string) => directives.predefined.has(name);
  const pointerSize = directives.predefined.get("__SIZEOF_POINTER__");
  if (!pointerSize) return false;
  return (
    !has(ARCHITECTURE_MACROS[target.arch] ?? "__STDC__") ||
    Number(directives.bodyOf(pointerSize)) !== target.dataModel.pointerSize ||
    has("_WIN32") !== (target.os === "windows") ||
    has("__APPLE__") !== (target.os === "macos")
  );
}

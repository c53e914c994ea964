// The C types of the builtins. src/builtins/ and clib/codegen/builtins.ts hold the code that they stand for.
import { lazy } from "../../support/lazy.ts";

/**
 * A signature is written "result(parameter, ...)". Beside C's types it may hold these words:
 * - `constant`: an integer constant expression;
 * - `integer`, `floating`, `pointer`: any type of that kind, unconverted;
 * - `real`: two numbers, brought to one floating type;
 * - a final `?`, on a parameter that may be left out;
 * - `object`: a pointer to an atomic builtin's object; `value`: that object's type; `operand`: what is added to it.
 */
type Signatures = Map<string, string>;

function define(table: Signatures, prefix: string, rows: Record<string, string>): void {
  for (const [signature, names] of Object.entries(rows)) {
    for (const name of names.split(/\s+/)) table.set(prefix + name, signature);
  }
}

/** Defines each row once for each suffix, with that suffix's type in place of T. A name's "#" is where it goes. */
function defineFamily(table: Signatures, prefix: string, types: Record<string, string>, rows: Record<string, string>) {
  for (const [suffix, type] of Object.entries(types)) {
    for (const [signature, names] of Object.entries(rows)) {
      for (const name of names.split(/\s+/)) {
        table.set(
          prefix + (name.includes("#") ? name.replace("#", suffix) : name + suffix),
          signature.replaceAll("T", type),
        );
      }
    }
  }
}

const FLOATS = { "": "double", f: "float", l: "long double" };
const SIGNED = { "": "int", l: "long", ll: "long long" };
const UNSIGNED = { "": "unsigned", l: "unsigned long", ll: "unsigned long long" };
const CRC_DATA = { b: "unsigned char", h: "unsigned short", w: "unsigned", d: "uint64_t" };
const SIZED = { 8: "unsigned char", 16: "unsigned short", 32: "unsigned", 64: "uint64_t" };

function intrinsics(): Signatures {
  const table: Signatures = new Map();
  const prefix = "__builtin_";
  defineFamily(table, prefix, UNSIGNED, {
    "int(T)": "clz ctz popcount parity",
    "T(T, T, T, T*)": "addc subc",
    "bool(T, T, T*)": "uadd#_overflow usub#_overflow umul#_overflow",
  });
  defineFamily(table, prefix, SIGNED, {
    "int(T)": "ffs clrsb",
    "T(T)": "#abs",
    "bool(T, T, T*)": "sadd#_overflow ssub#_overflow smul#_overflow",
  });
  defineFamily(table, prefix, SIZED, { "T(T)": "bswap bitreverse", "T(T, T)": "rotateleft rotateright" });
  table.delete("__builtin_bswap8");
  // These never set errno. The others are calls of the library, as they are in Clang by default.
  defineFamily(table, prefix, FLOATS, {
    "T(T)": "fabs ceil floor trunc round roundeven rint nearbyint canonicalize",
    "T(T, T)": "copysign fmin fmax",
    "T(T, int)": "powi",
    "T(_Complex T)": "creal cimag",
    "_Complex T(_Complex T)": "conj",
    "int(T)": "signbit",
  });
  define(table, prefix, {
    "int(unsigned short)": "clzs ctzs",
    "int(integer)": "popcountg",
    "int(integer, int?)": "clzg ctzg",
    "bool(integer, integer, pointer)": "add_overflow sub_overflow mul_overflow",
    "int(floating)": "isnan isinf isfinite isnormal issubnormal iszero issignaling isinf_sign signbit",
    "int(floating, constant)": "isfpclass",
    "int(int, int, int, int, int, floating)": "fpclassify",
    "int(real, real)": "isgreater isgreaterequal isless islessequal islessgreater isunordered",
    "long(long, long)": "expect",
    "long(long, long, double)": "expect_with_probability",
    "long(long)": "unpredictable",
    "int()": "flt_rounds",
    "unsigned long long()": "readcyclecounter",
    "void(bool)": "assume",
    "void*(void*, constant, ptrdiff_t?)": "assume_aligned",
    "void(void*, void*)": "assume_separate_storage",
    "void()": "unreachable trap debugtrap",
    "void(void*, constant?, constant?)": "prefetch",
    "size_t(void*, constant)": "object_size dynamic_object_size",
    "void*(size_t)": "alloca",
    "void*(size_t, constant)": "alloca_with_align",
    "void*(constant)": "frame_address return_address",
    "void*(void*)": "extract_return_addr",
    "void*(void*, void*, size_t)": "memcpy memmove",
    "void*(void*, int, size_t)": "memset",
  });
  defineFamily(table, "__builtin_arm_", CRC_DATA, { "unsigned(unsigned, T)": "crc32 crc32c" });
  define(table, "__builtin_arm_", {
    "value(object)": "ldrex ldaex",
    "int(value, object)": "strex stlex",
    "void()": "clrex nop yield wfe wfi sev sevl",
    "void(constant)": "dmb dsb isb dbg",
  });
  define(table, "__atomic_", {
    "value(object, int)": "load_n",
    "void(object, value, int)": "store_n",
    "value(object, value, int)": "exchange_n",
    "bool(object, value*, value, bool, int, int)": "compare_exchange_n",
    "void(object, value*, int)": "load store",
    "void(object, value*, value*, int)": "exchange",
    "bool(object, value*, value*, bool, int, int)": "compare_exchange",
    "bool(void*, int)": "test_and_set",
    "void(void*, int)": "clear",
    "void(int)": "thread_fence signal_fence",
    "bool(size_t, void*)": "always_lock_free is_lock_free",
  });
  define(table, "__c11_atomic_", {
    "void(object, value)": "init",
    "value(object, int)": "load",
    "void(object, value, int)": "store",
    "value(object, value, int)": "exchange",
    "bool(object, value*, value, int, int)": "compare_exchange_strong compare_exchange_weak",
    "void(int)": "thread_fence signal_fence",
    "bool(size_t)": "is_lock_free",
  });
  define(table, "__sync_", {
    "bool(object, value, value)": "bool_compare_and_swap",
    "value(object, value, value)": "val_compare_and_swap",
    "value(object, value)": "lock_test_and_set swap",
    "void(object)": "lock_release",
    "void()": "synchronize",
  });
  for (const update of ["add", "sub", "and", "or", "xor", "nand", "min", "max"]) {
    define(table, "__", {
      "value(object, operand, int)": `atomic_fetch_${update} atomic_${update}_fetch c11_atomic_fetch_${update}`,
      "value(object, operand)": `sync_fetch_and_${update} sync_${update}_and_fetch`,
    });
  }
  return table;
}

/** The functions of the C library that `__builtin_NAME` calls. */
function libraryFunctions(): Signatures {
  const table: Signatures = new Map();
  defineFamily(table, "", FLOATS, {
    "T(T)": `sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p logb sin cos tan asin acos atan sinh cosh tanh asinh
      acosh atanh erf erfc lgamma tgamma fabs ceil floor trunc round rint nearbyint`,
    "T(T, T)": "pow atan2 fmod hypot remainder fdim nextafter copysign fmin fmax",
    "T(T, T, T)": "fma",
    "T(T, int)": "ldexp scalbn",
    "T(T, long)": "scalbln",
    "T(T, int*)": "frexp",
    "T(T, T*)": "modf",
    "T(T, T, int*)": "remquo",
    "int(T)": "ilogb",
    "long(T)": "lround lrint",
    "long long(T)": "llround llrint",
    "T(_Complex T)": "cabs carg",
    "_Complex T(_Complex T)": "csqrt cexp clog csin ccos ctan cproj",
    "_Complex T(_Complex T, _Complex T)": "cpow",
  });
  defineFamily(table, "", SIGNED, { "T(T)": "#abs" });
  define(table, "", {
    "never()": "abort",
    "never(int)": "exit _exit _Exit",
    "void*(size_t)": "malloc",
    "void*(size_t, size_t)": "calloc",
    "void*(void*, size_t)": "realloc",
    "void(void*)": "free",
    "void*(void*, void*, size_t)": "memcpy memmove mempcpy",
    "void*(void*, int, size_t)": "memset memchr",
    "int(void*, void*, size_t)": "memcmp bcmp",
    "void(void*, size_t)": "bzero",
    "void(void*, void*, size_t)": "bcopy",
    "size_t(char*)": "strlen",
    "size_t(char*, char*)": "strspn strcspn",
    "int(char*, char*)": "strcmp strcasecmp",
    "int(char*, char*, size_t)": "strncmp strncasecmp",
    "char*(char*)": "strdup",
    "char*(char*, size_t)": "strndup",
    "char*(char*, int)": "strchr strrchr index rindex",
    "char*(char*, char*)": "strcpy stpcpy strcat strstr strpbrk",
    "char*(char*, char*, size_t)": "strncpy stpncpy strncat __strcpy_chk __stpcpy_chk __strcat_chk",
    "int(int)": "putchar",
    "int(char*)": "puts",
    "int(char*, ...)": "printf",
    "int(void*, char*, ...)": "fprintf sprintf",
    "int(char*, size_t, char*, ...)": "snprintf",
    "int(char*, va_list)": "vprintf",
    "int(void*, char*, va_list)": "vfprintf vsprintf",
    "int(char*, size_t, char*, va_list)": "vsnprintf",
    "void(void*, void*)": "__clear_cache",
    // The checked forms of _FORTIFY_SOURCE.
    "void*(void*, void*, size_t, size_t)": "__memcpy_chk __memmove_chk __mempcpy_chk",
    "void*(void*, int, size_t, size_t)": "__memset_chk",

    "char*(char*, char*, size_t, size_t)": "__strncpy_chk __stpncpy_chk __strncat_chk",
    "size_t(char*, char*, size_t, size_t)": "__strlcpy_chk __strlcat_chk",
    "int(char*, int, size_t, char*, ...)": "__sprintf_chk",
    "int(char*, int, size_t, char*, va_list)": "__vsprintf_chk",
    "int(char*, size_t, int, size_t, char*, ...)": "__snprintf_chk",
    "int(char*, size_t, int, size_t, char*, va_list)": "__vsnprintf_chk",
  });
  return table;
}

/** Most files use no builtin. */
const signatures = lazy(() => ({ intrinsics: intrinsics(), library: libraryFunctions() }));

/** The `__sync` builtins may name their operand's size, as in `__sync_swap_4`. */
export function withoutSize(name: string): string {
  return name.startsWith("__sync_") ? name.replace(/_\d+$/, "") : name;
}

export function intrinsicSignature(name: string): string | undefined {
  return signatures().intrinsics.get(withoutSize(name));
}

export function librarySignature(name: string): string | undefined {
  return signatures().library.get(name);
}

export function hasSignature(name: string): boolean {
  const isLibrary = name.startsWith("__builtin_") && librarySignature(name.slice("__builtin_".length)) !== undefined;
  return isLibrary || intrinsicSignature(name) !== undefined;
}

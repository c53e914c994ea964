// The standard headers that need no C library (C23 4, paragraph 7), written in terms of the predefined macros. Their
// type names, such as `size_t` and `int32_t`, are always known to the parser, so little more than macros is left.
import type { Target } from "../../target/target.ts";

const WIDTHS = [8, 16, 32, 64];

/** `#define` lines, from entries of a name, a space and a replacement. */
function defines(...entries: readonly (string | readonly string[])[]): string {
  return entries
    .flat()
    .map((entry) => `#define ${entry}\n`)
    .join("");
}

function inC23(text: string): string {
  return `#if __STDC_VERSION__ > 201710L\n${text}#endif\n`;
}

function beforeC23(text: string): string {
  return `#if __STDC_VERSION__ <= 201710L\n${text}#endif\n`;
}

/** The limits of a signed type and of its unsigned partner, given the name that the predefined macros have for it. */
function limits(name: string, predefined = name): string[] {
  return [
    `${name}_MAX __${predefined}_MAX__`,
    `${name}_MIN (-__${predefined}_MAX__ - 1)`,
    `U${name}_MAX __U${predefined}_MAX__`,
  ];
}

function stdint({ dataModel: model }: Target): string {
  const bits = { "signed char": 8, short: 16, int: 32, long: model.longSize * 8 };
  const fast = [bits[model.fast8Type], bits[model.fast16Type], bits[model.fast32Type], 64];
  const sized = WIDTHS.flatMap((width, at) => [
    ...limits(`INT${width}`),
    ...limits(`INT_LEAST${width}`),
    ...limits(`INT_FAST${width}`, `INT${fast[at]}`),
    `INT${width}_C(n) __INT${width}_C(n)`,
    `UINT${width}_C(n) __UINT${width}_C(n)`,
  ]);
  const least = (name: string, type: string) =>
    type.startsWith("unsigned") ? `(__${name}_MAX__ & 0)` : `(-__${name}_MAX__ - 1)`;
  const widths = WIDTHS.flatMap((width, at) =>
    ["INT", "UINT"].flatMap((name) => [
      `${name}${width}_WIDTH ${width}`,
      `${name}_LEAST${width}_WIDTH ${width}`,
      `${name}_FAST${width}_WIDTH ${fast[at]}`,
    ]),
  );
  const named = ["INTPTR", "UINTPTR", "INTMAX", "UINTMAX", "PTRDIFF", "SIZE", "SIG_ATOMIC", "WCHAR", "WINT"];
  return (
    defines(
      sized,
      limits("INTPTR"),
      limits("INTMAX"),
      ["SIZE", "PTRDIFF", "SIG_ATOMIC", "WCHAR", "WINT"].map((name) => `${name}_MAX __${name}_MAX__`),
      ["PTRDIFF", "SIG_ATOMIC"].map((name) => `${name}_MIN ${least(name, "int")}`),
      `WCHAR_MIN ${least("WCHAR", model.wcharType)}`,
      `WINT_MIN ${least("WINT", model.wintType)}`,
      "INTMAX_C(n) __INTMAX_C(n)",
      "UINTMAX_C(n) __UINTMAX_C(n)",
    ) +
    inC23(
      defines(
        widths,
        named.map((name) => `${name}_WIDTH __${name}_WIDTH__`),
      ),
    )
  );
}

function limitsHeader({ dataModel: model }: Target): string {
  const types = [
    ["SCHAR", "UCHAR", "SCHAR", ""],
    ["SHRT", "USHRT", "SHRT", ""],
    ["INT", "UINT", "INT", "U"],
    ["LONG", "ULONG", "LONG", "UL"],
    ["LLONG", "ULLONG", "LONG_LONG", "ULL"],
  ];
  const ranges = types.flatMap(([signed, unsigned, predefined, suffix]) => [
    `${signed}_MAX __${predefined}_MAX__`,
    `${signed}_MIN (-__${predefined}_MAX__ - 1)`,
    `${unsigned}_MAX (__${predefined}_MAX__ * 2${suffix} + 1${suffix})`,
  ]);
  const widths = types.flatMap(([signed, unsigned]) =>
    [signed, unsigned].map((name) => `${name}_WIDTH ${signed === "SCHAR" ? 8 : `__${signed}_WIDTH__`}`),
  );
  const char = model.charIsSigned ? ["CHAR_MIN SCHAR_MIN", "CHAR_MAX SCHAR_MAX"] : ["CHAR_MIN 0", "CHAR_MAX UCHAR_MAX"];
  return (
    defines(ranges, char, "CHAR_BIT __CHAR_BIT__") +
    inC23(defines(widths, "BOOL_WIDTH 1", "CHAR_WIDTH 8", "BITINT_MAXWIDTH __BITINT_MAXWIDTH__"))
  );
}

function floatHeader(): string {
  const parts = "MANT_DIG DIG DECIMAL_DIG MIN_EXP MIN_10_EXP MAX_EXP MAX_10_EXP MAX EPSILON MIN".split(" ");
  const types = ["FLT", "DBL", "LDBL"];
  return (
    defines(
      types.flatMap((type) => parts.map((part) => `${type}_${part} __${type}_${part}__`)),
      types.flatMap((type) => [`${type}_TRUE_MIN __${type}_DENORM_MIN__`, `${type}_HAS_SUBNORM 1`]),
      ["FLT_RADIX 2", "DECIMAL_DIG __DECIMAL_DIG__", "FLT_ROUNDS (__builtin_flt_rounds())"],
      "FLT_EVAL_METHOD __FLT_EVAL_METHOD__",
    ) +
    inC23(
      defines(
        types.map((type) => `${type}_NORM_MAX __${type}_NORM_MAX__`),
        ["INFINITY (__builtin_inff())", 'NAN (__builtin_nanf(""))'],
      ),
    )
  );
}

function stdatomic(): string {
  const orders = ["relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"];
  const sized = WIDTHS.flatMap((width) =>
    ["int_least", "uint_least", "int_fast", "uint_fast"].map((name) => `${name}${width}_t`),
  );
  const typedefs = `char short int long char16_t char32_t wchar_t intptr_t uintptr_t size_t ptrdiff_t intmax_t uintmax_t`;
  const types = {
    ...Object.fromEntries([...typedefs.split(" "), ...sized].map((name) => [name, name])),
    ...{ bool: "_Bool", schar: "signed char", uchar: "unsigned char", ushort: "unsigned short", uint: "unsigned" },
    ...{ ulong: "unsigned long", llong: "long long", ullong: "unsigned long long" },
  };
  const updates = ["store", "exchange", "fetch_add", "fetch_sub", "fetch_or", "fetch_xor", "fetch_and"];
  const lockFree = "BOOL CHAR CHAR16_T CHAR32_T WCHAR_T SHORT INT LONG LLONG POINTER".split(" ");
  return `typedef enum memory_order { ${orders.map((order) => `memory_order_${order}`).join(", ")} } memory_order;
    ${Object.entries(types)
      .map(([name, type]) => `typedef _Atomic(${type}) atomic_${name};`)
      .join("\n")}
    typedef struct atomic_flag { atomic_bool _Value; } atomic_flag;
    ${defines(
      lockFree.map((name) => `ATOMIC_${name}_LOCK_FREE __CLANG_ATOMIC_${name}_LOCK_FREE`),
      ["ATOMIC_FLAG_INIT { 0 }", "ATOMIC_VAR_INIT(value) (value)", "kill_dependency(value) (value)"],
      ["init", "thread_fence", "signal_fence"].map((name) => `atomic_${name} __c11_atomic_${name}`),
      "atomic_is_lock_free(object) __c11_atomic_is_lock_free(sizeof *(object))",
      ["load", ...updates].map((name) => `atomic_${name}_explicit __c11_atomic_${name}`),
      "atomic_load(object) __c11_atomic_load(object, __ATOMIC_SEQ_CST)",
      updates.map((name) => `atomic_${name}(object, value) __c11_atomic_${name}(object, value, __ATOMIC_SEQ_CST)`),
      ["compare_exchange_strong", "compare_exchange_weak"].flatMap((name) => [
        `atomic_${name}_explicit __c11_atomic_${name}`,
        `atomic_${name}(object, old, value) __c11_atomic_${name}(object, old, value, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)`,
      ]),
      "atomic_flag_test_and_set_explicit(flag, order) __c11_atomic_exchange(&(flag)->_Value, 1, order)",
      "atomic_flag_test_and_set(flag) atomic_flag_test_and_set_explicit(flag, __ATOMIC_SEQ_CST)",
      "atomic_flag_clear_explicit(flag, order) __c11_atomic_store(&(flag)->_Value, 0, order)",
      "atomic_flag_clear(flag) atomic_flag_clear_explicit(flag, __ATOMIC_SEQ_CST)",
    )}#include <stddef.h>\n#include <stdint.h>\n`;
}

const OPERATOR_NAMES = "and &&,and_eq &=,bitand &,bitor |,compl ~,not !,not_eq !=,or ||,or_eq |=,xor ^,xor_eq ^=";

/** The text of each header, for a target. */
export const STANDARD_HEADERS: ReadonlyMap<string, (target: Target) => string> = new Map([
  ["float.h", floatHeader],
  ["iso646.h", () => defines(OPERATOR_NAMES.split(","))],
  ["limits.h", limitsHeader],
  [
    "stdalign.h",
    () =>
      beforeC23(defines("alignas _Alignas", "alignof _Alignof", "__alignas_is_defined 1", "__alignof_is_defined 1")),
  ],
  [
    "stdarg.h",
    () =>
      `typedef __builtin_va_list __gnuc_va_list;\n${defines(
        "va_start(list, ...) __builtin_va_start(list, 0)",
        "va_arg(list, type) __builtin_va_arg(list, type)",
        "va_end(list) __builtin_va_end(list)",
        ["va_copy", "__va_copy"].map((name) => `${name}(to, from) __builtin_va_copy(to, from)`),
      )}`,
  ],
  ["stdatomic.h", stdatomic],
  [
    "stdbool.h",
    () => defines("__bool_true_false_are_defined 1") + beforeC23(defines("bool _Bool", "true 1", "false 0")),
  ],
  [
    "stdckdint.h",
    () =>
      defines(["add", "sub", "mul"].map((name) => `ckd_${name}(to, a, b) __builtin_${name}_overflow((a), (b), (to))`)),
  ],
  [
    "stddef.h",
    () =>
      defines("NULL ((void *)0)", "offsetof(type, member) __builtin_offsetof(type, member)") +
      inC23(defines("unreachable() __builtin_unreachable()")),
  ],
  ["stdint.h", stdint],
  ["stdnoreturn.h", () => defines("noreturn _Noreturn", "__noreturn_is_defined 1")],
]);

/** What a C library's own limits.h or stdint.h would have defined as well. A test for one of these has no safe answer. */
export const LIBRARY_MACRO =
  /^(?:(?:PATH|NAME|SSIZE|IOV|LINE|HOST_NAME|LOGIN_NAME|NGROUPS|MB_LEN|OFF|SIZE_T)_MAX|PIPE_BUF|(?:LONG|WORD)_BIT|PAGE_?SIZE|PTHREAD_STACK_MIN|_?_(?:POSIX|XOPEN|GLIBC|WORDSIZE|BIONIC|USE_|MINGW64_VERSION|MINGW_|UCRT)\w*)$/;

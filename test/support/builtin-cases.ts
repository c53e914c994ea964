// Uses of builtins, each of which can be written in C and built with irsmith.
import { type Builder, Module, type Target, type Value } from "irsmith";
import { builtins, type CLibrary, callBuiltin, importC } from "irsmith/c";
import { BUILTIN_FAMILIES } from "../../src/builtins/index.ts";

export interface BuiltinCase {
  readonly builtin: string;
  readonly returns: string;
  /** A C type stands for a parameter of that type, and a number for itself. */
  readonly args: readonly (string | number | null)[];
  /** A C condition on the parameters `p0`, `p1`…, outside of which the result is undefined. "0" never runs. */
  readonly when?: string;
  /** C to compare our IR with, where Clang's for the builtin has another shape. Its results are still compared. */
  readonly sameIRAs?: string;
  /** Takes the place of the single call. */
  readonly custom?: { c: string; build(b: Builder, args: never[]): Value | undefined };
}

const clangNames = new Map(
  BUILTIN_FAMILIES.flatMap(({ prefix, rows }) => Object.keys(rows).map((name) => [name, prefix + name] as const)),
);
const PRELUDE = "struct odd { char bytes[12]; }; struct pair { _Alignas(8) int first; int second; };\n";
const BRANCHLESS_CLASSIFY = `int r = __builtin_isnormal(p0) ? 12 : 13;
  r = __builtin_isinf(p0) ? 11 : r; r = __builtin_isnan(p0) ? 10 : r; return __builtin_iszero(p0) ? 14 : r;`;
const NEVER = "0";

const use = (builtin: string, returns: string, args: BuiltinCase["args"] = [], when?: string): BuiltinCase => ({
  builtin,
  returns,
  args,
  when,
});
const words = (text: string) => text.split(" ");

function integerCases(wide: string): BuiltinCase[] {
  const cases: BuiltinCase[] = [];
  for (const [suffix, type] of Object.entries({ "": "int", l: "long", ll: "long long" })) {
    const unsigned = `unsigned ${type}`;
    for (const name of words("clz ctz")) cases.push(use(name + suffix, "int", [unsigned], "p0"));
    for (const name of words("popcount parity")) cases.push(use(name + suffix, "int", [unsigned]));
    for (const name of words("ffs clrsb")) cases.push(use(name + suffix, "int", [type]));
    cases.push(use(`${suffix}abs`, type, [type], `(${unsigned})p0 << 1 || !p0`));
    for (const name of words("add sub mul")) {
      cases.push(use(`s${name}${suffix}_overflow`, "_Bool", [type, type, `${type} *`]));
      cases.push(use(`u${name}${suffix}_overflow`, "_Bool", [unsigned, unsigned, `${unsigned} *`]));
    }
  }
  for (const name of words("clzs ctzs")) cases.push(use(name, "int", ["unsigned short"], "p0"));
  for (const type of ["unsigned char", `unsigned ${wide}`, "unsigned _BitInt(17)"]) {
    for (const name of words("clzg ctzg")) cases.push(use(name, "int", [type], "p0"), use(name, "int", [type, "int"]));
    cases.push(use("popcountg", "int", [type]));
  }
  for (const [bits, name] of Object.entries({ 8: "char", 16: "short", 32: "int", 64: "long long" })) {
    const type = `unsigned ${name}`;
    const sized = (builtin: string, args: BuiltinCase["args"]) => {
      const call = `return __builtin_${builtin}${bits}(${args.map((_, index) => `p${index}`)});`;
      const unsized = { c: call, build: (b: Builder, values: never[]) => callBuiltin(b, builtin, values) };
      cases.push(use(builtin + bits, type, args), { ...use(builtin, type, args), custom: unsized });
    };
    if (bits !== "8") sized("bswap", [type]);
    sized("bitreverse", [type]);
    for (const rotate of words("rotateleft rotateright")) {
      sized(rotate, [type, type]);
      cases.push(use(rotate + bits, type, [type, 67]));
    }
    cases.push(use("bswapg", type, [type]));
  }
  return cases;
}

function overflowCases(wide: string): BuiltinCase[] {
  const types = ["signed char", "unsigned", "int", `unsigned ${wide}`, wide];
  const mixes = types.flatMap((left) => types.flatMap((right) => types.map((result) => [left, right, `${result} *`])));
  const rare = [
    ["unsigned _BitInt(7)", "_BitInt(33)", "_BitInt(9) *"],
    ["_Bool", "int", "unsigned short *"],
    ["int", "unsigned", "_Bool *"],
    ["long long", 1000, "long long *"],
    ["unsigned", -1, "unsigned *"],
  ];
  const some = mixes.filter((_, index) => index % 4 === 0);
  return [
    ...[...mixes, ...rare].map((args) => use("mul_overflow", "_Bool", args)),
    ...[...some, ...rare].flatMap((args) => words("add_overflow sub_overflow").map((name) => use(name, "_Bool", args))),
  ];
}

function floatCases(): BuiltinCase[] {
  const unary = "fabs sqrt ceil floor trunc round roundeven rint nearbyint canonicalize exp exp2 exp10 log log2 log10";
  const cases: BuiltinCase[] = [];
  for (const [suffix, type] of Object.entries({ "": "double", f: "float", l: "long double" })) {
    const add = (names: string, returns: string, args: BuiltinCase["args"], when?: string) =>
      cases.push(...words(names).map((name) => use(name + suffix, returns, args, when)));
    add(`${unary} sin cos tan asin acos atan sinh cosh tanh`, type, [type]);
    add("pow atan2 copysign fmod", type, [type, type]);
    add("fmin fmax fminimum_num fmaximum_num", type, [type, type], "p0 != p1");
    add("fma", type, [type, type, type]);
    add("ldexp powi", type, [type, "int"]);
    add("lround lrint", "long", [type], "p0 > -1e9 && p0 < 1e9");
    add("llround llrint", "long long", [type], "p0 > -1e18 && p0 < 1e18");
    add("frexp", type, [type, "int *"], "p0 - p0 == 0");
    add("modf", type, [type, `${type} *`]);
    add("sincos", "void", [type, `${type} *`, `${type} *`]);
    const tests = words("isnan isinf isfinite isnormal issubnormal iszero issignaling signbit");
    const comparisons = words("isgreater isgreaterequal isless islessequal islessgreater isunordered");
    cases.push(
      ...tests.map((name) => use(name, "_Bool", [type])),
      ...comparisons.map((name) => use(name, "_Bool", [type, type])),
      use("isfpclass", "_Bool", [type, 0x1c]),
      use("isinf_sign", "int", [type]),
      { ...use("fpclassify", "int", [10, 11, 12, 13, 14, type]), sameIRAs: BRANCHLESS_CLASSIFY },
    );
  }
  return cases;
}

function hintCases(): BuiltinCase[] {
  return [
    use("expect", "long", ["long", 1]),
    use("expect_with_probability", "long", ["long", 0, 0.25]),
    use("assume", "void", ["_Bool"], "p0"),
    use("assume_aligned", "void *", ["char *", 16]),
    use("assume_aligned", "void *", ["char *", 16, 32]),
    use("assume_separate_storage", "void", ["int *", "int *"]),
    ...words("unreachable trap debugtrap").map((name) => use(name, "void", [], NEVER)),
    use("prefetch", "void", ["char *"]),
    use("prefetch", "void", ["char *", 1, 2]),
    ...[0, 1, 2, 3].flatMap((mode) =>
      words("object_size dynamic_object_size").map((name) => use(name, "size_t", ["char *", mode])),
    ),
    use("alloca", "void *", ["size_t"], NEVER),
    use("alloca_with_align", "void *", ["size_t", 512], NEVER),
    ...[0, 1].flatMap((level) =>
      words("frame_address return_address").map((name) => use(name, "void *", [level], NEVER)),
    ),
  ];
}

function atomicCases(wide: string): BuiltinCase[] {
  const cases: BuiltinCase[] = [];
  for (const type of ["_Bool", "short", "volatile unsigned", wide, "char *"]) {
    const [at, value] = [`${type} *`, type.replace("volatile ", "")];
    cases.push(
      use("atomic_load_n", value, [at, 2]),
      use("atomic_store_n", "void", [at, value, 3]),
      use("atomic_exchange_n", value, [at, value, 4]),
      use("atomic_compare_exchange_n", "_Bool", [at, `${value} *`, value, 0, 5, 1]),
    );
  }
  for (const at of ["float *", "struct pair *", "struct odd *"]) {
    cases.push(
      use("atomic_load", "void", [at, at, 5]),
      use("atomic_store", "void", [at, at, 0]),
      use("atomic_exchange", "void", [at, at, at, 2]),
      use("atomic_compare_exchange", "_Bool", [at, at, at, 0, 4, 2]),
    );
  }
  for (const [order, name] of words("add sub and or xor nand min max").entries()) {
    const types = ["signed char", "unsigned", "long long", ...(/add|sub|min|max/.test(name) ? ["float"] : [])];
    for (const builtin of [`atomic_fetch_${name}`, `atomic_${name}_fetch`]) {
      cases.push(...types.map((type) => use(builtin, type, [`${type} *`, type, order % 6])));
      if (order < 2) cases.push(use(builtin, "int *", ["int **", "ptrdiff_t", 5]));
    }
  }
  return [
    ...cases,
    use("atomic_compare_exchange_n", "_Bool", ["int *", "int *", "int", 1, 3, 0], NEVER),
    use("atomic_test_and_set", "_Bool", ["char *", 2]),
    use("atomic_clear", "void", ["volatile char *", 3]),
    ...[0, 2, 5].flatMap((order) =>
      words("atomic_thread_fence atomic_signal_fence").map((name) => use(name, "void", [order])),
    ),
    ...[1, 3, 4, 8, 16, 32].flatMap((size) =>
      words("atomic_always_lock_free atomic_is_lock_free").map((name) => use(name, "_Bool", [size, null])),
    ),
    ...["short *", "int *"].map((at) => use("atomic_always_lock_free", "_Bool", [4, at])),
  ];
}

function armCases(target: Target, wide: string): BuiltinCase[] {
  const cases: BuiltinCase[] = [];
  for (const type of new Set([
    "signed char",
    "unsigned short",
    "int",
    "long long",
    wide,
    "float",
    "double",
    "char *",
  ])) {
    for (const [load, store] of [
      ["arm_ldrex", "arm_strex"],
      ["arm_ldaex", "arm_stlex"],
    ] as const) {
      const swap = {
        c: `${type} old; do old = __builtin_${load}(p1); while (__builtin_${store}(p0, p1)); return old;`,
        build(b: Builder, [value, object]: never[]) {
          let old: Value | undefined;
          b.loop((loop) => {
            old = builtins[load](b, object);
            b.if(b.icmp("eq", builtins[store](b, value, object), 0), () => loop.break());
          });
          return old;
        },
      };
      const args = [type, `${type} *`];
      cases.push(use(load, type, [args[1]]), use(store, "int", args, NEVER), {
        ...use(store, type, args),
        custom: swap,
      });
    }
  }
  for (const [suffix, type] of Object.entries({ b: "char", h: "short", w: "int", d: "long long" })) {
    cases.push(
      ...words("arm_crc32 arm_crc32c").map((name) => use(name + suffix, "unsigned", ["unsigned", `unsigned ${type}`])),
    );
  }
  return [
    ...cases,
    ...words("clrex nop yield sev sevl").map((name) => use(`arm_${name}`, "void")),
    ...words("wfe wfi").map((name) => use(`arm_${name}`, "void", [], NEVER)),
    ...words("dmb dsb isb").map((name, index) => use(`arm_${name}`, "void", [[11, 14, 15][index]])),
    ...(target.arch === "armv7" ? [use("arm_dbg", "void", [3])] : []),
  ];
}

/** The cases of the portable families, and of Arm's and XRay's where the target has them. */
export function builtinCases(target: Target): BuiltinCase[] {
  const wide = target.pointerBits === 64 ? "__int128" : "long long";
  const events = [
    use("xray_customevent", "void", ["char *", "size_t"], NEVER),
    use("xray_typedevent", "void", ["size_t", "char *", "size_t"], NEVER),
  ];
  return [
    ...[integerCases(wide), overflowCases(wide), floatCases(), hintCases(), atomicCases(wide)].flat(),
    ...(/^(arm|aarch64)/.test(target.arch) ? armCases(target, wide) : []),
    ...(target.name === "x86_64-linux-gnu" ? events : []),
  ];
}

export const parametersOf = ({ args }: BuiltinCase) => args.filter((arg) => typeof arg === "string");
export const titleOf = ({ builtin, args, custom }: BuiltinCase) =>
  `${builtin}(${args.join(", ")})${custom ? " custom" : ""}`;

function prototypeOf(each: BuiltinCase, name: string): string {
  return `${each.returns} ${name}(${
    parametersOf(each)
      .map((type, index) => `${type} p${index}`)
      .join(", ") || "void"
  })`;
}

export function declarationsOf(cases: readonly BuiltinCase[], prefix: string): string {
  return cases.map((each, index) => `${prototypeOf(each, prefix + index)};\n`).join("");
}

const TYPEDEFS = "typedef __SIZE_TYPE__ size_t; typedef __PTRDIFF_TYPE__ ptrdiff_t;\n";

/** C that defines `clang0`, `clang1`… */
export function sourceOf(cases: readonly BuiltinCase[], purpose: "ir" | "results"): string {
  const definitions = cases.map((each, index) => {
    let next = 0;
    const args = each.args.map((arg) => (typeof arg === "string" ? `p${next++}` : (arg ?? 0)));
    const body =
      each.custom?.c ?? `${each.returns === "void" ? "" : "return "}${clangNames.get(each.builtin)}(${args});`;
    return `${prototypeOf(each, `clang${index}`)} { ${(purpose === "ir" && each.sameIRAs) || body} }\n`;
  });
  return TYPEDEFS + PRELUDE + definitions.join("");
}

function build(b: Builder, library: CLibrary, each: BuiltinCase, values: Value[]): void {
  const needsSigns = /^(add|sub|mul)_overflow/.test(each.builtin);
  const args = each.args.map((arg) => {
    if (typeof arg !== "string") return arg;
    const value = values.shift() as Value;
    return needsSigns || arg.endsWith("*") ? library.as(arg, value) : value;
  });
  const result = each.custom ? each.custom.build(b, args as never[]) : callBuiltin(b, each.builtin, args);
  if (!b.isTerminated) library.ret(b, result?.overflow ?? result);
}

/** A module that defines `ours0`, `ours1`… */
export function moduleOf(cases: readonly BuiltinCase[], target: Target, onError?: (error: unknown) => void): Module {
  const module = new Module("builtins", { target });
  const library = importC(module, PRELUDE + declarationsOf(cases, "ours"));
  for (const [index, each] of cases.entries()) {
    try {
      library.define(`ours${index}`, (b, ...values) => build(b, library, each, values));
    } catch (error) {
      if (!onError) throw error;
      onError(error);
    }
  }
  return module;
}

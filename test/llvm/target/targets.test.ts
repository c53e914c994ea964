import { describe, expect, test } from "vitest";
import { getTarget, type Target, targetNames } from "../../../src/target/target.ts";
import { variantsOf } from "../../support/abi-oracle.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tool, tryTool } from "../../support/tools.ts";

const compile = (triple: string, flags: readonly string[], input: string) =>
  tryTool(llvmTool("clang"), [`--target=${triple}`, ...flags, "-w", "-S", "-x", "c", "-", "-o", "-"], { input });

/** C that compiles only if the data model is right. */
function assertions({ dataModel: model }: Target): string {
  const same = (macro: string, type: string) => `__builtin_types_compatible_p(${macro}, ${type})`;
  const atomicAlign = (size: number) => `_Alignof(_Atomic struct { char c[${size}]; })`;
  const mantissa = { double: 53, x86_fp80: 64, fp128: 113, ppc_fp128: 106 }[model.longDoubleFormat];
  const facts = [
    `sizeof(void *) == ${model.pointerSize} && sizeof(long) == ${model.longSize}`,
    `_Alignof(long long) == ${model.longLongAlign} && _Alignof(double) == ${model.doubleAlign}`,
    `sizeof(long double) == ${model.longDoubleSize} && _Alignof(long double) == ${model.longDoubleAlign}`,
    `__LDBL_MANT_DIG__ == ${mantissa} && ((char)-1 < 0) == ${Number(model.charIsSigned)}`,
    same("__SIZE_TYPE__", model.sizeType),
    same("__PTRDIFF_TYPE__", model.ptrdiffType),
    same("__INT64_TYPE__", model.int64Type),
    same("__INTMAX_TYPE__", model.intmaxType),
    same("__WCHAR_TYPE__", model.wcharType),
    same("__WINT_TYPE__", model.wintType),
    `${same("__builtin_va_list", "char *")} == ${Number(model.vaList === "char-pointer")}`,
    `__BIGGEST_ALIGNMENT__ == ${model.biggestAlign}`,
    `_Alignof(struct { char c __attribute__((aligned)); }) == ${model.defaultAttributeAlign}`,
    `_Alignof(char __attribute__((vector_size(16384)))) == ${Math.min(model.maxVectorAlign, 16384)}`,
    `${atomicAlign(16)} == ${model.maxAtomicPromoteSize >= 16 ? 16 : 1}`,
    ...(model.hasInt128 ? [`_Alignof(__int128) == ${model.int128Align}`] : []),
    ...(model.maxBitIntBits > 0 ? [`_Alignof(_BitInt(128)) == ${model.maxBitIntAlign}`] : []),
    ...(model.maxBitIntBits > 0 ? [`__BITINT_MAXWIDTH__ == ${model.maxBitIntBits}`] : []),
  ];
  return facts.map((fact) => `_Static_assert(${fact}, "");\n`).join("");
}

const SPELLINGS = [
  ...["x86_64-unknown-linux-musl", "aarch64-linux-musl", "armv7-linux-musleabihf", "powerpc64le-linux-musl"],
  ...["arm64-apple-ios17-simulator", "wasm32-wasip2", "aarch64-linux-android24", "thumbv7em-none-eabi"],
  ...["armv7-linux-gnueabi", "arm-linux-gnueabihf"],
  ...["aarch64-apple-darwin", "arm64-apple-darwin23.1.0", "x86_64-apple-macos14.2", "x86_64-windows-msvc19.40"],
];

describe.each([...targetNames, ...SPELLINGS])("%s", (name) => {
  test.each(SPELLINGS.includes(name) ? [[{}]] : variantsOf(name))("is as Clang has it with %j", (options, ...flags) => {
    const target = getTarget(name, options);
    const { stdout, stderr } = compile(name, ["-emit-llvm", ...flags], assertions(target));
    expect(stderr).toBe("");
    expect(stdout).toContain(`target datalayout = "${target.dataLayout}"`);
    // Clang spells the architecture of an Armv8 CPU, and a missing vendor on Windows, otherwise.
    const triple = /target triple = "(.*)"/.exec(stdout)[1].replace(/^armv8[^-]*/, "armv7");
    expect(triple.replace("unknown-windows", "pc-windows")).toBe(target.triple);
    // For LoongArch, Clang tells the back end through an option, which IR cannot carry.
    const moduleFlags = target.family === "loongarch" ? [] : target.moduleFlags;
    for (const { key, value } of moduleFlags) expect(stdout).toContain(`!"${key}", !"${value}"`);

    if (name.startsWith("spir")) return;
    const { hasInt128, hasFloat16, hasBFloat16, hasFloat128, hasIbm128 } = target.dataModel;
    const types = { __int128: hasInt128, _Float16: hasFloat16, __bf16: hasBFloat16, __float128: hasFloat128 };
    const entries = Object.entries({ ...types, __ibm128: hasIbm128 });
    const uses = entries.map(([type], index) => `${type} f${index}(${type} x) { return x; }`).join("\n");
    const errors = compile(name, ["-emit-llvm", ...flags], uses).stderr;
    expect(entries.map(([type], index) => [type, !errors.includes(`<stdin>:${index + 1}:`)])).toEqual(entries);
  });
});

// What a back end makes of these shows the float ABI and the vector unit.
const PROBE = `typedef float wide __attribute__((vector_size(32)));
  typedef int narrow __attribute__((vector_size(16)));
  float f(int i, float a, float b) { return b; }
  double d(int i, double a, double b) { return b; }
  narrow n(narrow a, narrow b) { return b; }
  wide w(wide a, wide b) { return b; }`;

describe.each(C_TARGETS.filter((name) => name !== "bpfel"))("%s", (name) => {
  test.each(variantsOf(name))("has attributes that make llc honour %j", (options, ...flags) => {
    const target = getTarget(name, options);
    const theirs = compile(name, ["-emit-llvm", "-O1", ...flags], PROBE).stdout;
    const attributes = Object.entries(target.functionAttributes).map(([key, value]) => `"${key}"="${value}"`);
    const ours = theirs
      .replace(/ "(target-cpu|target-features|use-soft-float)"="[^"]*"/g, "")
      .replace(/^(attributes .*) }$/gm, `$1 ${attributes.join(" ")} }`);
    const instructions = (input: string) => tool(llvmTool("llc"), [], { input }).stdout.match(/^\s+[a-z].*$/gm);
    expect(ours).not.toBe(theirs.replace(/ "target-cpu"="[^"]*"/g, ""));
    expect(instructions(ours)).toEqual(instructions(theirs));
  });
});

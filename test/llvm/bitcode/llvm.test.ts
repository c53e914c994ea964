import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { i32, namedStruct, parseModule, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { compiledPrograms } from "../../support/compiled-programs.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { textFixtures } from "../../support/text-fixtures.ts";
import { canonical, scratchFolder, tool, tryTool } from "../../support/tools.ts";

const assemble = (text: string, version = 22) => tool(`llvm-as-${version}`, [], { input: text }).bytes;

function expectBothRoutes(text: string) {
  const theirs = assemble(text);
  const expected = canonical(theirs);
  const ours = writeBitcode(parseModule(text));
  expect(canonical(ours)).toBe(expected);
  expect(canonical(String(parseModule(theirs)))).toBe(expected);
  expect(ours.length).toBeLessThan(1.25 * theirs.length);
}

/** What we read must be what LLVM 22 reads. */
function expectReadAsLlvm(bitcode: Uint8Array) {
  // Summaries are dropped, and upgraded intrinsics may be declared in another order.
  const essence = (text: string) => {
    const lines = text.split("\n").filter((line) => line !== "" && !line.startsWith("^"));
    const isIntrinsic = (line: string) => /^declare .*@llvm\./.test(line);
    return [...lines.filter((line) => !isIntrinsic(line)), ...lines.filter(isIntrinsic).sort()].join("\n");
  };
  expect(essence(canonical(String(parseModule(bitcode))))).toBe(essence(canonical(canonical(bitcode))));
}

test.each(textFixtures)("$name is the same module to and from bitcode", ({ text }) => {
  expectBothRoutes(text);
});

test.each(compiledPrograms)("the output of $name is the same module to and from bitcode", ({ compile }) => {
  expectBothRoutes(compile());
});

test.each([16, 19])("what llvm-as-%d writes is read as LLVM 22 reads it", (version) => {
  expectReadAsLlvm(
    assemble(readFileSync(new URL("../../fixtures/bitcode/llvm-16.ll", import.meta.url), "utf8"), version),
  );
});

test("constant expressions that LLVM 22 lacks become instructions, or are refused by name", () => {
  const address = "ptrtoint (ptr @g to i64)";
  const text = `@g = extern_weak global i8
    define { i64, i1 } @f() {
      %x = add i64 mul (i64 ${address}, i64 3), zext (i1 icmp eq (ptr @g, ptr null) to i64)
      ret { i64, i1 } { i64 1, i1 icmp ne (ptr @g, ptr null) }
    }`;
  const instructions = (ir: string) =>
    ir
      .replace(/%constexpr[.a-z0-9]*/g, "%t")
      .split("\n")
      .sort();
  const bitcode = assemble(text, 16);
  expect(instructions(canonical(writeBitcode(parseModule(bitcode))))).toEqual(instructions(canonical(bitcode)));
  expect(() => parseModule(assemble(`${text}\n@h = global i64 shl (i64 ${address}, i64 1)`, 16))).toThrow(
    "@h holds a constant shl",
  );
});

test.each([
  ["clang++-16", "features.cpp", "-std=c++20", "-O0"],
  ["clang++-16", "features.cpp", "-std=c++20", "-O2"],
  ["clang++-19", "features.cpp", "-std=c++20", "-O2", "--target=x86_64-pc-windows-msvc"],
  [llvmTool("clang++"), "features.cpp", "-std=c++20", "-O2", "--target=arm64-apple-macosx13"],
  [llvmTool("clang"), "features.c", "-O2", "-flto=thin"],
  ["rustc", "features.rs", "--crate-type=lib", "--emit=llvm-bc"],
])("bitcode from %s %s %s %s is read as LLVM 22 reads it", (compiler, file, ...options) => {
  const path = fileURLToPath(new URL(`../../fixtures/programs/${file}`, import.meta.url));
  const output = compiler === "rustc" ? [] : ["-c", "-emit-llvm"];
  expectReadAsLlvm(tool(compiler, [...options, ...output, "-g", "-o", "-", path]).bytes);
});

test("repeated names are resolved as in text", () => {
  const module = parseModule(
    "%a = type { i8 }\n@x = global %a zeroinitializer\ndefine i8 @f(i8 %p, i8 %q) { ret i8 %q }",
  );
  module.variable("y", namedStruct("a", [i32]));
  module.getFunction("f").params[1].name = "p";
  expect(canonical(writeBitcode(module))).toBe(canonical(String(module)));
});

test("link-time optimisation takes our bitcode, which has no symbol table", () => {
  const cwd = scratchFolder();
  const source =
    "int main(int n, char **v) { static void *to[] = {&&a, &&b}; goto *to[n]; a: return 1; b: return 42; }";
  const text = tool(llvmTool("clang"), ["-g", "-S", "-emit-llvm", "-xc", "-", "-o-"], { input: source }).stdout;
  writeFileSync(join(cwd, "main.o"), writeBitcode(parseModule(text)));
  tool(llvmTool("clang"), ["-flto", "-fuse-ld=lld", "main.o", "-o", "main"], { cwd });
  expect(tryTool(join(cwd, "main"), []).status).toBe(42);
});

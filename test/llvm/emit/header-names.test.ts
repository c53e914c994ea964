import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Module } from "irsmith";
import { c, cHeader, importC } from "irsmith/c";
import { build } from "irsmith/run";
import { expect, test } from "vitest";
import { TypeGenerator } from "../../support/c-types.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const target = "x86_64-linux-gnu";
const COMPILERS = [
  ["gcc", "-xc"],
  ["g++", "-xc++", "-std=gnu++20"],
  [llvmTool("clang"), "-xc", "-std=gnu23"],
  [llvmTool("clang"), "-xc++", "-std=gnu++23"],
];

function expectToCompile(input, compilers = COMPILERS) {
  for (const [compiler, ...flags] of compilers) {
    expect(tool(compiler, [...flags, "-w", "-fsyntax-only", "-"], { input }).stderr).toBe("");
  }
}

function headerOf(name, functions, declarations = "") {
  const lib = importC(new Module(name, { target }), declarations);
  for (const [symbol, type] of Object.entries(functions)) lib.define(symbol, type, () => {});
  return cHeader(lib.module);
}

test("any name may be that of a function, type, constant, member or parameter", () => {
  const macros = tool(llvmTool("clang"), ["-xc++", "-dM", "-E", "-"], { input: "" }).stdout.match(
    /(?<=#define )(\w+__|[a-z]+)\b/g,
  );
  const names = `new class this and char16_t constexpr int typeof _Bool NULL INT8_MAX SIZE_MAX size_t uint8_t offsetof
    va_list va_arg std wchar_t bool plain`.split(/\s+/);
  const functions = {};
  for (const name of [...names, ...macros]) {
    const record = c.struct(name, { [name]: c.int, [`${name}_`]: c.enum(`e_${name}`, { [name]: 1 }), size: c.size_t });
    // In C a function cannot have the name of a macro.
    functions[macros.includes(name) ? `f${name}` : name] = c.function(c.void, {
      [name]: c.int,
      record,
      size: c.size_t,
    });
  }
  expectToCompile(headerOf("names", functions));
});

test("what C allows and C++ does not is written another way for C++", () => {
  const declarations = `typedef struct { int x; } point; typedef int shape; struct shape { point point; shape sides; };
    struct node { union { int node; float f; }; _Alignas(16) struct { char c; }; };
    struct empty {}; struct holder { struct empty e; char c; _Atomic long long n; _Atomic(point) p; };`;
  const type =
    "void (int point, struct shape, shape, struct node, struct holder *, __typeof__(((struct shape *)0)->point))";
  expectToCompile(headerOf("differences", { f: type }, declarations));
});

test("headers of several modules can be included together", () => {
  const shared = "struct point { int x; }; enum side { LEFT };";
  const headers = ["数学", "图形", "图形"].map((name, index) => {
    const own = c.struct(undefined, { member: c.array(c.int, index + 1) });
    return headerOf(
      name,
      { [`f${index}`]: "void (struct point *, enum side)", [`g${index}`]: c.function(c.void, [own]) },
      shared,
    );
  });
  expectToCompile(`${headers.join("")}void all(void) { f0(0, LEFT); f1(0, LEFT); f2(0, LEFT); }`);
});

test("a name that only C++ reserves stays as it is in C, and links in both", async () => {
  const cwd = scratchFolder();
  const lib = importC(new Module("m", { target }), "struct change { int old, new; };");
  lib.define("delete", "int (struct change)", (b, change) => lib.ret(b, change.get("new")));
  await build(lib.module, { output: join(cwd, "m.o") });
  writeFileSync(join(cwd, "m.h"), cHeader(lib.module));
  for (const [compiler, language, end] of [
    ["gcc", "c", ""],
    ["g++", "c++", "_"],
  ]) {
    const input = `#include "m.h"\nint main(void) { struct change x = { 1, 2 }; x.new${end} = 7; return delete${end}(x) - 7; }`;
    tool(compiler, ["m.o", "-I.", "-x", language, "-"], { cwd, input });
    expect(tool("./a.out", [], { cwd }).status).toBe(0);
  }
});

test("random types have the same size in C++", () => {
  const generator = new TypeGenerator(11, target);
  const functions = Array.from({ length: 300 }, (_, n) => [`f${n}`, c.function(c.void, [generator.record()])]);
  expectToCompile(headerOf("random", Object.fromEntries(functions)), COMPILERS.slice(2));
});

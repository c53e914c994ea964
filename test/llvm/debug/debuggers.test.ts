import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { arrayType, assertValid, DebugInfo, i8, Module } from "irsmith";
import { debugTypeOf, parseC, sizeOf } from "irsmith/c";
import { expect, test } from "vitest";
import { DEBUG_SOURCE, debugProgram } from "../../support/debug-program.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, scratchFolder, tool } from "../../support/tools.ts";

const HOST = "x86_64-linux-gnu";

function compile(module: Module, cwd: string, level = "-O0"): void {
  assertValid(module);
  canonical(String(module));
  tool(llvmTool("clang"), [`--target=${module.triple}`, level, "-c", "-x", "ir", "-", "-o", "out.o"], {
    cwd,
    input: String(module),
  });
}

function gdb(cwd: string, file: string, commands: string[]): string {
  return tool("gdb", ["-nx", "-batch", ...commands.flatMap((command) => ["-ex", command]), file], { cwd }).stdout;
}

test("gdb stops at source lines, and shows variables, types and inlined calls", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "sum.toy"), DEBUG_SOURCE);
  compile(debugProgram(HOST, cwd), cwd);
  tool(llvmTool("clang"), ["out.o"], { cwd });
  const commands = ["break sum", "break sum.toy:3 if x == 3", "run", "continue", "backtrace", "up", "info locals"];
  const output = gdb(cwd, "a.out", [
    ...commands,
    "print head.next->next->weight",
    "print calls",
    "until 11",
    "tbreak 11",
    "continue",
  ]);
  for (const expected of [
    "sum (count=4) at sum.toy:5\n5\t  let total = 0",
    "#0  square (x=3) at sum.toy:3\n#1  sum (count=4) at sum.toy:9",
    "grid = {{1, 2}, {3, 4}}\ncolour = Blue\nbits = {low = 5, high = -3}\nlimit = 99\ntotal = 5\nhead = {value = 5, weight = 1.5, next = 0x",
    "$1 = 1.5\n$2 = 7",
  ]) {
    expect(output).toContain(expected);
  }
  expect(gdb(cwd, "a.out", ["break 11", "run", "info locals"])).not.toContain("colour");
});

test.each([HOST, "arm64-apple-macosx", "wasm32-wasip1", "x86_64-w64-windows-gnu"])(
  "the DWARF for %s verifies",
  (target) => {
    const cwd = scratchFolder();
    for (const level of ["-O0", "-O2"]) {
      compile(debugProgram(target, cwd), cwd, level);
      expect(tool(llvmTool("llvm-dwarfdump"), ["--verify", "out.o"], { cwd }).stdout).toMatch(
        /"sum.toy"[\s\S]*No errors/,
      );
    }
  },
);

test("Microsoft's targets get CodeView", () => {
  const cwd = scratchFolder();
  compile(debugProgram("x86_64-pc-windows-msvc", cwd), cwd);
  const dump = tool(llvmTool("llvm-readobj"), ["--codeview", "out.o"], { cwd }).stdout;
  for (const expected of [
    "VarName: total",
    "Name: List",
    "Name: Blue",
    "S_INLINESITE",
    "BitSize: 5\n    BitOffset: 3",
  ]) {
    expect(dump).toContain(expected);
  }
});

const HEADER = `
  typedef unsigned long size;
  enum colour { RED, GREEN = 5, BIG = 0x80000000 };
  enum __attribute__((packed)) sign { MINUS = -1, PLUS = 1 };
  struct opaque;
  struct node;
  struct owner { struct node *first; const char *const name; };
  struct __attribute__((packed)) tight { char tag; int across : 30; int more : 7; double real; };
  typedef struct { float x, y; } point;
  struct node {
    struct owner owner;
    struct opaque *hidden;
    unsigned low : 3, : 2, high : 9;
    enum colour colour;
    enum sign sign : 2;
    union { volatile short half; unsigned char bytes[2][3]; };
    struct tight tight;
    point points[2];
    size length;
    _Bool flag;
    long double wide;
    _Atomic int shared;
    int (*compare)(const void *, const char *, ...);
    float lanes __attribute__((vector_size(16)));
    char rest[];
  };`;

test("C types look to gdb as they do when Clang describes them", () => {
  const cwd = scratchFolder();
  const module = new Module("types.c", { target: HOST });
  const debug = new DebugInfo(module);
  const { type } =
    parseC(`${HEADER} extern struct node root;`, { target: HOST }).variables.get("root") ?? expect.fail();
  const storage = arrayType(i8, sizeOf(type, HOST));
  debug.global(module.variable("root", storage, { initializer: storage.zero() }), debugTypeOf(debug, type));
  compile(module, cwd);
  tool(llvmTool("clang"), [`--target=${HOST}`, "-g", "-c", "-x", "c", "-", "-o", "clang.o"], {
    cwd,
    input: `${HEADER} struct node root;`,
  });

  const commands = [
    "ptype/o root",
    "ptype/o point",
    "ptype enum colour",
    "ptype enum sign",
    "ptype size",
    "print root",
  ];
  expect(gdb(cwd, "out.o", commands)).toBe(gdb(cwd, "clang.o", commands));
});

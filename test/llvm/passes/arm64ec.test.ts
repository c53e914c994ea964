import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Module, parseModule } from "irsmith";
import { c } from "irsmith/c";
import { addArm64ECEntryThunk, addArm64ECExitThunk, lowerArm64EC } from "irsmith/passes";
import { expect, test } from "vitest";
import { ARM64EC, compile, llc, NO_THUNKS, objectDifference, randomModule } from "../../support/arm64ec.ts";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const path = (name: string) => fileURLToPath(new URL(`../../fixtures/passes/${name}`, import.meta.url));
const fixture = (name: string) => readFileSync(path(name), "utf8");

test.each([
  ["C", () => compile(fixture("arm64ec_all_kinds.c"), "-O1")],
  ["C with debug info", () => compile(fixture("arm64ec_all_kinds.c"), "-O1", "-g", "-gcodeview")],
  ["C++ names and funclets", () => compile(fixture("arm64ec_names.cpp"), "-xc++", "-std=c++20")],
  ["linkages, aliases and Control Flow Guard", () => fixture("arm64ec_symbols.ll")],
])("the object is LLVM's: %s", (_, text) => {
  expect(objectDifference(text())).toBeUndefined();
});

test("the objects are LLVM's for 1,000 random signatures", () => {
  for (let seed = 0, covered = 0; covered < 1000; seed++) {
    const { text, signatures } = randomModule(seed, 250);
    expect(objectDifference(text, seed === 0 ? "-O2" : "-O0")).toBeUndefined();
    covered += signatures;
  }
});

test("what makes llc abort compiles after our pass", () => {
  const module = parseModule(`target triple = "${ARM64EC}"
    @address = global ptr @hidden
    declare { i8, i8, i8 } @three(bfloat)
    define private bfloat @hidden(bfloat %x) {
      call { i8, i8, i8 } @three(bfloat %x)
      ret bfloat %x
    }`);
  lowerArm64EC(module);
  expect(llc(String(module), NO_THUNKS).stdout).toContain("$iexit_thunk$cdecl$m3$__llvm_bf16__:");
});

test.each([
  "declare void @g()\ndefine void @f() {\n call void @g()\n ret void\n}",
  "define internal void @f(ptr %p) {\n call void %p()\n ret void\n}",
])("build does not lower the output of opt again", (text) => {
  const input = `target triple = "${ARM64EC}"\n${text}`;
  const assembly = (module: string) => irsmith(["build", "-", "--emit", "asm", "-o", "-"], { input: module }).stdout;
  const lowered = irsmith(["opt", "-", "--pass", "arm64ec"], { input }).stdout;
  const checks = (code: string) => code.match(/adrp.*__os_arm64x_check_icall/g);
  expect(checks(assembly(lowered))).toHaveLength(1);
});

const pair = c.struct("F2", { a: c.float, b: c.float });
const triple = c.struct("D3", { a: c.double, b: c.double, c: c.double });
const chars = (count: number) => c.struct(`C${count}`, { bytes: c.array(c.char, count) });
const SIGNATURES = {
  wide: c.function(triple, [c.int, c.double, pair, triple, c.longLong]),
  pair: c.function(pair, [pair]),
  small: c.function(chars(3), [chars(3)]),
  twelve: c.function(chars(12), [chars(12)]),
  huge: c.function(c.int128, [c.int128]),
  brain: c.function(c.bfloat16, [c.bfloat16, c.bfloat16]),
};

test("entry and exit thunks run against a mock emulator", () => {
  const module = new Module("thunks", { target: ARM64EC });
  let [attached, labels] = ["", ""];
  for (const [name, type] of Object.entries(SIGNATURES)) {
    labels += `.globl entry_${name}\nentry_${name}: b "${addArm64ECEntryThunk(module, type).function.name}"\n`;
    if (name === "brain") continue;
    attached += addArm64ECExitThunk(module, type).assembly(name);
    labels += `.globl call_${name}\ncall_${name}: b "#${name}$exit_thunk"\n`;
  }
  // The code is kept, and the directives, which are COFF's, are dropped.
  const code = (llc(String(module), NO_THUNKS).stdout + attached).replace(/^(\s*\.(?!L)|@feat).*$/gm, "");
  const cwd = scratchFolder();
  tool(llvmTool("clang"), ["--target=aarch64-linux-gnu", "-c", "-xassembler", "-", "-o", "thunks.o"], {
    cwd,
    input: labels + code,
  });
  tool("aarch64-linux-gnu-gcc", ["-static", "-O1", path("arm64ec_emulator.c"), "thunks.o"], { cwd });
  expect(tool("qemu-aarch64", ["a.out"], { cwd }).stdout).toBe(
    "exit: 3.5 8 107, 2.5 8\nentry: 4.25 15 207 1, 7 14\nbfloat: 7f01\nexit: cba l 7 5\nentry: cba! lbcdefghijka! 9 8\n",
  );
});

test("thunks that are made on demand link with assembly and x64 code", () => {
  const module = new Module("thunks", { target: ARM64EC });
  const entry = addArm64ECEntryThunk(module, SIGNATURES.pair);
  const exit = addArm64ECExitThunk(module, SIGNATURES.pair);
  const cwd = scratchFolder();
  const assemble = (target: string, input: string, output: string) =>
    tool(llvmTool("clang"), [`--target=${target}`, "-c", "-xassembler", "-", "-o", output], { cwd, input });
  writeFileSync(join(cwd, "thunks.obj"), llc(String(module), "-filetype=obj").bytes);
  const own = `.section .text,"xr",one_only,"#own"\n.globl "#own"\n.p2align 2\n"#own":\n b "#foreign"\n`;
  assemble(ARM64EC, own + entry.assembly("own") + exit.assembly("foreign"), "own.obj");
  assemble(ARM64EC, fixture("arm64ec_link_stubs.s"), "stubs.obj");
  assemble("x86_64-pc-windows-msvc", ".globl foreign\nforeign: ret\n", "foreign.obj");
  const objects = ["own.obj", "thunks.obj", "stubs.obj", "foreign.obj"];
  tool(
    llvmTool("lld-link"),
    ["/machine:arm64ec", "/dll", "/noentry", "/include:own", "/out:a.dll", "/map:a.map", ...objects],
    { cwd },
  );

  // The emulator finds an entry thunk by the word before its function: the distance to it, plus one.
  const map = readFileSync(join(cwd, "a.map"), "utf8")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const offset = (name: string) => Number.parseInt(map.find((row) => row[1] === name)?.[0].slice(5) ?? "", 16);
  const image = readFileSync(join(cwd, "a.dll"));
  const text = image.readUInt32LE(image.indexOf(".text\0") + 20);
  expect(image.readInt32LE(text + offset("#own") - 4)).toBe(offset(entry.function.name) - offset("#own") + 1);
  const branchDistance = (image.readInt32LE(text + offset("#own")) << 6) >> 4;
  expect(offset("#own") + branchDistance).toBe(offset("#foreign$exit_thunk"));
});

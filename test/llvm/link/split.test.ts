import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { type Module, parseModule, verify } from "irsmith";
import { expect, test } from "vitest";
import { splitModule } from "../../../src/link/split/split.ts";
import { splitToolInput, toolInput } from "../../../src/run/tool-input.ts";
import { collectText } from "../../../src/text/print/print.ts";
import { csmithIR } from "../../support/csmith.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const PROGRAM = fileURLToPath(new URL("../../fixtures/split/program.cpp", import.meta.url));
const THIN_LTO = ["-O2", "-flto=thin", "-fuse-ld=lld"];

/** Compiles texts with Clang alone, and gives the program's path. Clang warns of broken debug info. */
function link(folder: string, name: string, texts: string[], flags: string[] = []): string {
  const files = texts.map((_, index) => join(folder, `${name}-${index}.ll`));
  for (const [index, file] of files.entries()) writeFileSync(file, texts[index]);
  const program = join(folder, name);
  expect(tool(llvmTool("clang++"), ["-Wno-override-module", ...flags, ...files, "-o", program]).stderr).toBe("");
  return program;
}

const AT_LEVEL_0 = { level: 0, makesCode: true };

/** The units as a build prints them. The module has to be the same afterwards. */
function unitsOf(module: Module, unitSize: number): string[] {
  const before = String(module);
  for (const unit of splitModule(module, { unitSize })) expect(verify(unit.toModule())).toEqual([]);
  const units = splitToolInput(module, { llvm: 22, triple: module.triple }, { unitSize });
  expect(units.length).toBeGreaterThan(2);
  const texts = units.map((unit) => collectText(unit(AT_LEVEL_0).content));
  expect(String(module) === before).toBe(true);
  return texts;
}

const cppIR = (...flags: string[]) =>
  tool(llvmTool("clang++"), ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", ...flags, PROGRAM, "-o-"]).stdout;

test.each([
  [7, []],
  [3, []],
  [4, THIN_LTO],
])("csmith program %i prints the same split and whole %j", (seed, flags) => {
  const folder = scratchFolder();
  const text = csmithIR(seed, folder, ["-g", ...flags.slice(0, 1)]);
  const expected = tool(link(folder, "whole", [text]), []).stdout;
  expect(expected).toMatch(/^checksum/);
  expect(tool(link(folder, "split", unitsOf(parseModule(text), 700), flags), []).stdout).toBe(expected);
});

test("C++ with exceptions does the same through ThinLTO", () => {
  const folder = scratchFolder();
  const text = cppIR("-O2", "-g");
  const expected = tool(link(folder, "whole", [text]), []).stdout;
  expect(tool(link(folder, "split", unitsOf(parseModule(text), 200), THIN_LTO), []).stdout).toBe(expected);
});

test("C++ does the same split and whole, and gdb finds every function and global", () => {
  const folder = scratchFolder();
  const text = cppIR("-g");
  const [whole, split] = [link(folder, "whole", [text]), link(folder, "split", unitsOf(parseModule(text), 60))];
  expect(tool(split, []).stdout).toBe(tool(whole, []).stdout);

  const gdb = (program: string, commands: string[]) =>
    tool("gdb", ["-q", "-batch", "-nx", ...commands.flatMap((command) => ["-ex", command]), program]).stdout;
  const listed = (program: string) =>
    new Set(gdb(program, ["info functions -n", "info variables -n"]).match(/^\d+:.*/gm));
  const [expected, found] = [listed(whole), listed(split)];
  expect(expected.size).toBeGreaterThan(40);
  expect([...expected].filter((line) => !found.has(line))).toEqual([]);
  const session = [
    "break count_sides",
    "run",
    "print calls",
    "print hidden_counter",
    "print first.name[0]",
    "print depth",
  ];
  expect(gdb(split, session).match(/^\$.*/gm)).toEqual(["$1 = 100", "$2 = 41", "$3 = 102 'f'", "$4 = 3"]);
  expect(tool(llvmTool("llvm-nm"), ["-D", split]).stdout).not.toContain("split.");
});

test("rewritten switches and aggregates give the same result, and FastISel handles them all", () => {
  const text = `
    target triple = "x86_64-unknown-linux-gnu"
    %pair = type { i8, [2 x i32], { double } }
    @format = constant [7 x i8] c"%d %d \\00"
    declare i32 @printf(ptr, ...)
    declare { i64, i64 } @lldiv(i64, i64)
    define i32 @pick(i32 %wide) {
    entry:
      %n = trunc i32 %wide to i8
      switch i8 %n, label %other [ i8 -128, label %end  i8 127, label %end  i8 -1, label %one  i8 0, label %one
        i8 1, label %one  i8 3, label %end  i8 5, label %other  i8 9, label %one  i8 10, label %end ]
    one:
      br label %end
    other:
      switch i8 %n, label %end []
    end:
      %r = phi i32 [ 7, %entry ], [ 7, %entry ], [ 1, %one ], [ 7, %entry ], [ 2, %other ], [ 7, %entry ]
      ret i32 %r
    }
    define i32 @swap(i32 %n) {
      %a = alloca %pair
      %b = alloca %pair
      %c = alloca { i64, i64 }
      %made = insertvalue %pair { i8 1, [2 x i32] [i32 2, i32 3], { double } zeroinitializer }, i32 %n, 1, 1
      store %pair %made, ptr %a
      %old = load %pair, ptr %a
      store %pair zeroinitializer, ptr %a
      store %pair %old, ptr %b
      %back = load %pair, ptr %b
      %array = extractvalue %pair %back, 1
      %x = extractvalue [2 x i32] %array, 1
      %long = sext i32 %x to i64
      %division = call { i64, i64 } @lldiv(i64 %long, i64 7)
      store { i64, i64 } %division, ptr %c
      %at = getelementptr i8, ptr %c, i64 8
      %rest = load i32, ptr %at
      ret i32 %rest
    }
    define i32 @main() {
    entry:
      br label %loop
    loop:
      %n = phi i32 [ 0, %entry ], [ %next, %loop ]
      %picked = call i32 @pick(i32 %n)
      %swapped = call i32 @swap(i32 %n)
      call i32 (ptr, ...) @printf(ptr @format, i32 %picked, i32 %swapped)
      %next = add i32 %n, 1
      %more = icmp ult i32 %next, 256
      br i1 %more, label %loop, label %done
    done:
      ret i32 0
    }`;
  const module = parseModule(text);
  const before = String(module);
  const handedOver = collectText(toolInput(module, { llvm: 22, triple: module.triple }, AT_LEVEL_0));
  expect(String(module)).toBe(before);
  const folder = scratchFolder();
  const rewritten = link(folder, "rewritten", [handedOver], ["-Rpass-missed=sdagisel"]);
  expect(tool(rewritten, []).stdout).toBe(tool(link(folder, "original", [text]), []).stdout);
});

test.each([8, 16, 32, 64])("rewritten switches on i%i take the same way as LLVM's own", (bits) => {
  const limit = 2n ** BigInt(bits - 1);
  const near = fc
    .tuple(fc.constantFrom(0n, limit, 2n ** 53n, -(2n ** 53n), 100n), fc.bigInt(-4n, 4n))
    .map(([centre, offset]) => BigInt.asIntN(bits, centre + offset));
  const cases = fc.uniqueArray(fc.tuple(near, fc.nat(2)), { selector: ([value]) => value, maxLength: 25 });
  const switches = fc.sample(cases, { seed: bits, numRuns: 30 });
  const subjects = [...new Set(fc.sample(near, { seed: bits, numRuns: 400 }))];
  const functions = switches.map(
    (list, index) => `define i32 @f${index}(i${bits} %n) {
      switch i${bits} %n, label %to3 [ ${list.map(([value, to]) => `i${bits} ${value}, label %to${to}`).join(" ")} ]
      ${[0, 1, 2, 3].map((to) => `to${to}: ret i32 ${48 + to}`).join("\n")}
    }`,
  );
  const calls = switches.flatMap((_, index) =>
    subjects.map((n, at) => {
      const name = `%r${index}.${at}`;
      return `${name} = call i32 @f${index}(i${bits} ${n})\ncall i32 @putchar(i32 ${name})`;
    }),
  );
  const text = `target triple = "x86_64-unknown-linux-gnu"
    declare i32 @putchar(i32)
    ${functions.join("\n")}
    define i32 @main() {\n${calls.join("\n")}\nret i32 0\n}`;
  const module = parseModule(text);
  const rewritten = collectText(toolInput(module, { llvm: 22, triple: module.triple }, AT_LEVEL_0));
  expect(rewritten).not.toContain("switch");
  const folder = scratchFolder();
  expect(tool(link(folder, "ours", [rewritten]), []).stdout).toBe(tool(link(folder, "llvm", [text]), []).stdout);
});

test("a unit defines its structs before the metadata that needs them, and that before its code", () => {
  const module = parseModule(`
    target triple = "x86_64-unknown-linux-gnu"
    %pair = type { i32, i32 }
    define internal i32 @0() {
      %p = alloca %pair, !note !0
      ret i32 7
    }
    define internal i32 @1() {
      %n = call i32 @0(), !note !0
      ret i32 %n
    }
    define i32 @main() {
      %n = call i32 @1(), !note !0
      call i32 @putchar(i32 65)
      ret i32 0
    }
    declare i32 @putchar(i32)
    !0 = !{%pair { i32 1, i32 2 }}`);
  const texts = unitsOf(module, 1);
  for (const text of texts) expect(text).toMatch(/%pair = type.*!0 = .*define /s);
  expect(tool(link(scratchFolder(), "split", texts), []).stdout).toBe("A");
});

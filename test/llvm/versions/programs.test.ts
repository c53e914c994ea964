import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getTarget, Module, parseModule, targetNames, UnsupportedError } from "irsmith";
import { optimize, run } from "irsmith/run";
import { afterEach, describe, expect, test, vi } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { compiledPrograms } from "../../support/compiled-programs.ts";
import { debugProgram } from "../../support/debug-program.ts";
import { everyInstruction } from "../../support/every-instruction.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { randomPrograms } from "../../support/random-programs.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";
import { OLDER_LLVMS, quietly } from "../../support/versions.ts";

const fixture = (name) => fileURLToPath(new URL(`../../fixtures/versions/${name}`, import.meta.url));
const TO_OBJECT = ["-relocation-model=pic", "-filetype=obj", "-o", "out.o"];

/** Compiles text with one version's back end, and runs it. */
function execute(text, llvm) {
  const cwd = scratchFolder();
  quietly("llc", llvm, TO_OBJECT, text, cwd);
  tool("g++", ["out.o"], { cwd });
  const { status, stdout } = tryTool(join(cwd, "a.out"), []);
  return { status, stdout };
}

const clang = (file, ...flags) =>
  tool(llvmTool("clang"), ["-g", "-S", "-emit-llvm", "-o", "-", ...flags, fixture(file)]).stdout;

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["C at -O2", () => clang("program.c", "-O2", "-fno-math-errno")],
  ["C at -O0", () => clang("program.c", "-O0")],
  ["C++ at -O2", () => clang("program.cpp", "-O2", "-std=c++20")],
  ["IR", () => readFileSync(fixture("program.ll"), "utf8")],
])("%s gives the results that it gives with LLVM 22", (_name, read) => {
  const text = read();
  const expected = execute(text, 22);
  expect(expected.status).toBe(0);
  const module = parseModule(text);
  const before = String(module);
  for (const llvm of OLDER_LLVMS) expect(execute(module.toString({ llvm }), llvm)).toEqual(expected);
  expect(String(module)).toBe(before);
});

test.each(compiledPrograms.filter(({ name }) => /^clang.*-O2$/.test(name)))("$name is compiled", ({ compile }) => {
  const module = parseModule(compile());
  for (const llvm of OLDER_LLVMS) quietly("llc", llvm, TO_OBJECT, module.toString({ llvm }), scratchFolder());
});

describe.each(OLDER_LLVMS)("LLVM %i", (llvm) => {
  test("takes the builder's programs", () => {
    quietly("llvm-as", llvm, [], everyInstruction().toString({ llvm }));
    const { module, expected } = randomPrograms(7, 40);
    expect(execute(module.toString({ llvm }), llvm)).toEqual({ status: 0, stdout: expected });
  });

  test("keeps the variables of debug info", () => {
    const cwd = scratchFolder();
    const text = debugProgram("x86_64-linux-gnu", cwd).toString({ llvm });
    expect(execute(text, llvm).status).toBe(14);
    quietly("llc", llvm, ["-O0", ...TO_OBJECT], text, cwd);
    const { stdout } = tool(llvmTool("llvm-dwarfdump"), ["--name=total", "out.o"], { cwd });
    expect(stdout).toMatch(/DW_AT_location\s+\(DW_OP_fbreg/);
  });

  test.each(targetNames.filter((name) => !/^(spir|arm64ec)|uefi/.test(name)))(
    "has the layout and features of %s",
    (target) => {
      const module = new Module("empty", { target });
      module.define("f", {}, (b) => b.ret());
      const text = module.toString({ llvm });
      const layoutOf = (ir) => /datalayout = "(.*)"/.exec(ir)[1];
      const args = [`-mtriple=${getTarget(target).triple}`, "-stop-after=pre-isel-intrinsic-lowering"];
      expect(layoutOf(text)).toBe(layoutOf(quietly("llc", llvm, args, text.replace(/^target data.*/m, "")).stdout));
    },
  );

  test("is refused for UEFI, where it passes arguments as on Linux", () => {
    expect(() => new Module("m", { target: "x86_64-unknown-uefi" }).toString({ llvm })).toThrow(UnsupportedError);
  });

  test("passes i128 as LLVM 22 does, or it is refused", () => {
    const cwd = scratchFolder();
    const triple = 'target triple = "x86_64-unknown-linux-gnu"\n';
    const tails = [["i128"], ["i128", "i64"], ["i128", "i128"], ["i128", "double", "i64", "i128"]];
    const lists = [0, 3, 4, 5, 6, 7, 8].flatMap((count) => tails.map((tail) => [...Array(count).fill("i64"), ...tail]));
    const argument = (type, index) =>
      type === "double" ? "1.0" : `${(1n << (type === "i128" ? 90n : 9n)) + BigInt(index)}`;
    const callee = (types, number) => {
      const checks = types.map((type, at) => {
        const compare = type === "double" ? "fcmp oeq" : "icmp eq";
        return `%c${at} = ${compare} ${type} %a${at}, ${argument(type, at)}\n%r${at} = and i1 %c${at}, ${at ? `%r${at - 1}` : "true"}\n`;
      });
      const params = types.map((type, at) => `${type} %a${at}`);
      return `define i32 @f${number}(${params}) {\n${checks.join("")}%r = zext i1 %r${types.length - 1} to i32\nret i32 %r\n}\n`;
    };
    const isAccepted = (types) => {
      try {
        return parseModule(triple + callee(types, 0)).toString({ llvm }) !== "";
      } catch (error) {
        expect(error).toBeInstanceOf(UnsupportedError);
        return false;
      }
    };
    // Unlike the product, this gives LLVM every signature, to see which of them it gets right.
    quietly("llc", llvm, ["-filetype=obj", "-o", "callees.o"], triple + lists.map(callee).join(""), cwd);
    const calls = lists.map((types, number) => {
      const args = types.map((type, at) => `${type} ${argument(type, at)}`);
      return `%r${number} = call i32 @f${number}(${args})\n%c${number} = add i32 %r${number}, 48\ncall i32 @putchar(i32 %c${number})\n`;
    });
    const declarations = lists.map((types, number) => `declare i32 @f${number}(${types})\n`).join("");
    const caller = `${triple}${declarations}declare i32 @putchar(i32)\ndefine i32 @main() {\n${calls.join("")}ret i32 0\n}`;
    quietly("llc", 22, TO_OBJECT, caller, cwd);
    tool("gcc", ["out.o", "callees.o"], { cwd });
    expect(lists.map((types) => Number(isAccepted(types))).join("")).toBe(tool(join(cwd, "a.out"), []).stdout);
  });
});

describe.each([16, 19])("the engines print for LLVM %i when they find it", (llvm) => {
  const RESULTS = "160 5 3 7 5 8 7 42 0 2940 2104 123 -1099 4243 ".replaceAll(" ", "\n");
  const text = readFileSync(fixture("program.ll"), "utf8");

  test("Clang", async () => {
    vi.stubEnv("IRSMITH_CLANG", `clang-${llvm}`);
    const optimized = await optimize(parseModule(text));
    expect(await run(optimized, { capture: true })).toMatchObject({ stdout: RESULTS, stderr: "" });
    const module = parseModule(text);
    module.triple = "";
    expect(await run(module, { capture: true, level: 2 })).toMatchObject({ stdout: RESULTS, stderr: "" });
  });

  test("the JIT", () => {
    const env = { ...process.env, IRSMITH_LIBLLVM: `libLLVM-${llvm}.so` };
    expect(irsmith(["doctor"], { env }).stdout).toMatch(new RegExp(`jit +ok .*LLVM ${llvm}`));
    const result = irsmith(["run", "--engine", "jit", fixture("program.ll")], { env });
    expect(result).toMatchObject({ stdout: RESULTS, stderr: "" });
  });
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { WASI } from "node:wasi";
import { double, Module, parseModule } from "irsmith";
import { build, defaultTarget, optimize, run, ToolError } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { ECHO, SPIN, TRAMPOLINE, testPrograms } from "../../run/programs.ts";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";

const CALLER = "declare i32 @answer()\ndefine i32 @main() {\n %n = call i32 @answer()\n ret i32 %n\n}";
const ANSWER = "@n = global i32 42\ndefine i32 @answer() {\n %n = load i32, ptr @n\n ret i32 %n\n}";
const both = () => [parseModule(CALLER), parseModule(ANSWER)];
const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();

afterEach(() => vi.unstubAllEnvs());

testPrograms("clang");
testPrograms("jit");

test("a Clang that is too old or cannot link is passed over", () => {
  const folder = scratchFolder();
  const fake = (name: string, version: number) => {
    const script = `#!/bin/sh\n[ "$1" = --version ] || { echo no linker >&2; exit 1; }\necho clang version ${version}.0.0; echo Target: x\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
    return join(folder, name);
  };
  const newest = fake("clang-99", 99);
  const { stdout } = irsmith(["doctor"], { env: { PATH: `${folder}:${process.env.PATH}` } });
  expect(stdout).toMatch(/clang +ok +\S+, LLVM 22/);
  expect(stdout).toContain(`${newest} cannot link: no linker`);
  for (const path of [newest, fake("clang", 14)]) {
    vi.stubEnv("IRSMITH_CLANG", path);
    expect(defaultTarget().name).toBe("wasm32-wasip1");
  }
  vi.stubEnv("IRSMITH_CLANG", join(folder, "absent"));
  expect(defaultTarget).toThrow("does not run as Clang");
});

test.each(["clang", "jit"])("%s: C++ has its streams and exceptions, and exit runs its destructors", async (engine) => {
  const input = `#include <cstdlib>
    #include <iostream>
    struct Noisy { Noisy() { std::cout << "start "; } ~Noisy() { std::cout << "end"; } } noisy;
    int main() { try { throw 5; } catch (int n) { std::exit(n); } }`;
  const module = parseModule(tool(llvmTool("clang++"), ["-xc++", "-", "-S", "-emit-llvm", "-o-"], { input }).stdout);
  const result = await run(module, { engine, libraries: ["stdc++"], capture: true });
  expect(result).toMatchObject({ status: 5, stdout: "start end" });
});

test("a trampoline runs natively, and the JIT refuses it", async () => {
  expect((await run(parseModule(TRAMPOLINE))).status).toBe(9);
  await expect(run(parseModule(TRAMPOLINE), { engine: "jit" })).rejects.toThrow("fold-trampolines");
});

test("failure, cancelling and an interrupt leave no files", async () => {
  const [folder, temporary] = [scratchFolder(), scratchFolder()];
  vi.stubEnv("TMPDIR", temporary);
  const error = await build(parseModule(CALLER), { output: join(folder, "out") }).catch((error) => error);
  expect(error).toBeInstanceOf(ToolError);
  expect(error.output).toContain("undefined reference to `answer'");
  expect(existsSync(join(folder, "out"))).toBe(false);
  await expect(run(parseModule(SPIN), { signal: AbortSignal.timeout(500) })).rejects.toThrow("timeout");
  const controller = new AbortController();
  const onProgress = () => setImmediate(() => controller.abort(new Error("enough")));
  await expect(build(both(), { signal: controller.signal, onProgress })).rejects.toThrow("enough");

  writeFileSync(join(folder, "spin.ll"), SPIN);
  const child = spawn(process.execPath, ["dist/cli.js", "run", join(folder, "spin.ll")]);
  const isRunning = () => readdirSync(temporary).some((name) => existsSync(join(temporary, name, "main")));
  await vi.waitUntil(isRunning, { timeout: 60_000 });
  child.kill("SIGTERM");
  expect(await once(child, "close")).toEqual([null, "SIGTERM"]);
  expect(readdirSync(temporary)).toEqual([]);
});

test("executables from several modules, a shared library and an object", async () => {
  const folder = scratchFolder();
  const output = join(folder, "program");
  const steps: string[] = [];
  await build(both(), { output, level: 2, onProgress: ({ done, total }) => steps.push(`${done}/${total}`) });
  expect([tryTool(output, []).status, steps.at(-1)]).toEqual([42, "2/3"]);

  await build(parseModule(ANSWER), { output: join(folder, "lib,answer.so") });
  await build(parseModule(CALLER), { output, libraries: [join(folder, "lib,answer.so")] });
  expect(tryTool(output, []).status).toBe(42);

  await build(both(), { output: join(folder, "both.o") });
  tool("gcc", [join(folder, "both.o"), "-o", output]);
  expect(tryTool(output, []).status).toBe(42);
});

test("another target", async () => {
  const output = join(scratchFolder(), "program");
  await build(both(), { output, target: "aarch64-linux-gnu" });
  expect(tryTool("qemu-aarch64", ["-L", "/usr/aarch64-linux-gnu", output]).status).toBe(42);
});

test.each(["", "none"])("a WebAssembly program and library, with IRSMITH_CLANG=%s", async (clang) => {
  vi.stubEnv("IRSMITH_CLANG", clang);
  const folder = scratchFolder();
  const wasi = new WASI({ version: "preview1", args: ["a", "b"], returnOnExit: true });
  const main = parseModule("define i32 @main(i32 %argc, ptr %argv, ptr %envp) {\n ret i32 %argc\n}");
  const program = await build(main, { output: join(folder, "main.wasm") });
  expect(wasi.start((await WebAssembly.instantiate(program, wasi.getImportObject())).instance)).toBe(2);
  const library = await build(parseModule(ANSWER), { output: join(folder, "answer.wasm") });
  expect((await WebAssembly.instantiate(library)).instance.exports.answer()).toBe(42);
});

test("the CPU is honoured", async () => {
  const module = new Module("sum", { target: "x86_64-linux-gnu" });
  module.define("f", { returns: double, params: [double] }, (b, x) => b.ret(b.fadd(x, x)));
  const options = { emit: "asm" } as const;
  expect(text(await build(module, { ...options, cpu: "x86-64-v3" }))).toMatch(/\tvaddsd/);
  expect(text(await build(module, options))).toMatch(/\taddsd/);
  expect(module.toString()).toContain('"target-cpu"="x86-64"');
  await expect(build(module, { ...options, cpu: "abacus" })).rejects.toThrow("unknown target CPU 'abacus'");
});

test("a lowered Arm64EC module is not lowered again", async () => {
  const input = `target triple = "arm64ec-pc-windows-msvc"\n${CALLER}`;
  const pass = "Arm64ECCallLowering";
  const { stdout } = tool(llvmTool("llc"), [`-start-before=${pass}`, `-stop-after=${pass}`], { input });
  const lowered = stdout.slice(stdout.indexOf("\n"), stdout.indexOf("\n...\n"));
  const assemble = async (source: string) => {
    const bytes = await build(parseModule(source), { emit: "asm", signal: AbortSignal.timeout(30_000) });
    return text(bytes).match(/^\S+:/gm);
  };
  expect(await assemble(lowered)).toEqual(await assemble(input));
});

test("optimize gives a new module that runs", async () => {
  const module = parseModule(`${ANSWER.replace("global", "constant")}\n${CALLER.replace(/declare.*/, "")}`);
  const before = module.toString();
  const optimized = await optimize(module);
  expect(optimized.getFunction("main").instructions).toHaveLength(1);
  expect(module.toString()).toBe(before);
  expect((await run(optimized)).status).toBe(42);
});

test("the command line passes on arguments and the status, and reports a crash", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "echo.ll"), ECHO);
  const echoed = irsmith(["run", "echo.ll", "-O2", "--", "-x", "--engine"], { cwd, input: "in" });
  expect(echoed).toMatchObject({ status: 3, stdout: "--engine\nin" });
  const crashed = irsmith(["run", "-"], { input: "define i32 @main() {\n %n = load i32, ptr null\n ret i32 %n\n}" });
  expect(crashed).toMatchObject({ status: 139, stderr: expect.stringContaining("SIGSEGV") });
  expect(irsmith(["build", "echo.ll", "-o", "echo"], { cwd }).status).toBe(0);
  expect(tryTool(join(cwd, "echo"), ["hi"], { cwd, input: "" }).stdout).toBe("hi\n");
});

const FLOOD = `
  @line = constant [2 x i8] c"y\\00"
  declare i32 @puts(ptr)
  define i32 @main() {
  entry:
    br label %again
  again:
    %count = phi i32 [ 0, %entry ], [ %next, %again ]
    call i32 @puts(ptr @line)
    %next = add i32 %count, 1
    %more = icmp ult i32 %next, 100000
    br i1 %more, label %again, label %done
  done:
    ret i32 0
  }`;

test.each(["jit", "wasm"])("%s: a closed pipe ends the program quietly", (engine) => {
  const script = `set -o pipefail; "$0" dist/cli.js run - --engine ${engine} | head -1`;
  const result = tryTool("bash", ["-c", script, process.execPath], { input: FLOOD });
  expect(result).toMatchObject({ status: 141, stdout: "y\n", stderr: "" });
});

test("a slow reader gets all that JIT code prints", () => {
  const input = `import { parseModule } from "irsmith"; import { jit } from "irsmith/run";
    console.log("first");
    (await jit(parseModule(${JSON.stringify(FLOOD)}))).functions.main();`;
  const script = '"$0" --input-type=module | (read -r; sleep 1; wc -l)';
  expect(tool("bash", ["-c", script, process.execPath], { input }).stdout).toBe("100000\n");
});

test("a module that does not verify is reported at its line", () => {
  const { status, stderr } = irsmith(["run", "-"], {
    input: "define i32 @main() {\n  %a = add i32 %a, 1\n  ret i32 0\n}",
  });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^<stdin>:2:3: error: /)]);
});

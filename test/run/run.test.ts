import { parseModule } from "irsmith";
import { build, defaultTarget, jit, run } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { Pool } from "../../src/run/native/pool.ts";
import { parseClangVersion } from "../../src/run/native/probe.ts";
import { versionInPath } from "../../src/run/places.ts";
import { bundledCompiler } from "../../src/run/wasm/compiler-process.ts";
import { describeCalls } from "./jit-suite.ts";
import { SPIN, TRAMPOLINE, testPrograms } from "./programs.ts";

afterEach(() => vi.unstubAllEnvs());

// In one file, so that they share one start of the compiler.
testPrograms("wasm");
describeCalls("wasm", bundledCompiler);

test("with no Clang, the default is WebAssembly and the clang engine says what to install", async () => {
  vi.stubEnv("IRSMITH_CLANG", "none");
  expect(defaultTarget().name).toBe("wasm32-wasip1");
  await expect(run(parseModule(SPIN), { engine: "clang" })).rejects.toThrow(/No Clang 16 or later.*Install/);
});

test.each([
  ["define i32 @f() {\n ret i32 0\n}", {}, 'no function "main"'],
  ["define void @main() {\n ret void\n}", {}, "It must be i32 ()"],
  ["define i32 @main() {\n %a = add i32 %b, 1\n %b = add i32 %a, 1\n ret i32 0\n}", {}, "The module is not valid"],
  [`target triple = "s390x-linux-gnu"\n${SPIN}`, { engine: "wasm" }, "the wasm engine runs wasm32"],
  [TRAMPOLINE, { engine: "wasm" }, "llvm.init.trampoline"],
  [SPIN, { arg: [] }, 'Did you mean "args"?'],
  [SPIN, { level: 4 }, "optimisation level"],
  [SPIN, { signal: AbortSignal.abort(new Error("too late")) }, "too late"],
])("run refuses before it compiles: %#", async (text, options, message) => {
  await expect(run(parseModule(text), options)).rejects.toThrow(message);
});

test("build and jit refuse before they compile", async () => {
  const module = parseModule(`target triple = "s390x-linux-gnu"\n${SPIN}`);
  await expect(build(module, { target: "bpfel" })).rejects.toThrow("cannot be compiled for bpfel");
  await expect(build([])).rejects.toThrow("at least one");
  await expect(jit(parseModule(TRAMPOLINE))).rejects.toThrow("llvm.init.trampoline");
});

test.each([
  ["Debian clang version 22.1.8 (1~deb12u1)", 22],
  ["Homebrew clang version 17.0.6", 17],
  ["Apple clang version 14.0.3 (clang-1403.0.22.14.1)", 14],
  ["Apple clang version 15.0.0 (clang-1500.3.9.4)", 16],
  ["Apple clang version 17.0.0 (clang-1700.0.13.3)", 19],
])("%s is LLVM %i", (banner, llvm) => {
  expect(parseClangVersion(`${banner}\nTarget: some-triple\n`)).toEqual({ banner, llvm, triple: "some-triple" });
});

test.each([
  ["/usr/lib/llvm-19/bin/clang", 19],
  ["/opt/homebrew/Cellar/llvm/21.1.0/lib/libLLVM.dylib", 21],
  ["/usr/lib/x86_64-linux-gnu/libLLVM.so.22.1", 22],
  ["/usr/bin/clang", undefined],
])("the version in %s", (path, version) => expect(versionInPath(path)).toBe(version));

test("the first failure of parallel work cancels the rest", async () => {
  const started: number[] = [];
  const work = (item, signal) => {
    started.push(item);
    return new Promise((resolve, reject) =>
      item === 1 ? reject(new Error("first")) : signal.addEventListener("abort", resolve),
    );
  };
  const pool = new Pool({ limit: 2, batchSize: 0, start: ([{ item }], signal) => work(item, signal) });
  for (const item of [0, 1, 2, 3]) pool.add({ size: 1, item, looksFinished: () => false });
  await expect(pool.drain()).rejects.toThrow("first");
  expect(started).toEqual([0, 1]);
});

test("of the tasks that wait, the largest starts first", async () => {
  const started = [];
  const pool = new Pool({ limit: 1, batchSize: 0, start: async ([{ size }]) => started.push(size) });
  for (const size of [1, 2, 5, 3]) pool.add({ size, looksFinished: () => false });
  await pool.drain();
  expect(started).toEqual([1, 5, 3, 2]);
});

test("tasks that can share a process wait for each other, and are then divided evenly", async () => {
  const started = [];
  const pool = new Pool({ limit: 2, batchSize: 3, start: async (batch) => started.push(batch.map(({ id }) => id)) });
  const add = (id, batchKey = "alike") => pool.add({ id, size: 1, batchKey, looksFinished: () => false });
  for (const id of [1, 2]) add(id);
  expect(started).toEqual([]);
  for (const id of [3, 4, 5, 6, 7, 8, 9, 10]) add(id);
  add(11, "other");
  expect(started).toEqual([[1, 2, 3]]);
  pool.stopGathering();
  expect(started[1]).toEqual([4, 5, 6, 7, 8]);
  await pool.drain();
  expect(started.flat()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  expect(started.at(-1)).toEqual([11]);
});

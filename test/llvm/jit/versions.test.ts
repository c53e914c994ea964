import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseModule } from "irsmith";
import { expect, test } from "vitest";
import { NEWEST_LLVM } from "../../../src/ir/versions.ts";
import { jitOn } from "../../../src/run/jit/load.ts";
import { Loader } from "../../../src/run/jit/native/loader.ts";
import { findLibLLVM } from "../../../src/run/native/libraries.ts";
import { createNativeMachine } from "../../../src/run/native/machine.ts";
import { nodeHost } from "../../../src/run/node-host.ts";
import { irsmith } from "../../support/cli.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { NEWEST_LLVM_FOLDER } from "../../support/versions.ts";

const SCRIPT = `
  import { DebugInfo, double, Module } from "irsmith";
  import { defaultTarget, jit, optimize } from "irsmith/run";
  const module = new Module("scale.toy", { target: defaultTarget({ engine: "jit" }) });
  const factor = module.variable("factor", double, { initializer: 0.1 });
  const debug = new DebugInfo(module);
  module.define("scale", { returns: double, params: [double] }, (b, x) => {
    debug.function(b, { line: 2 });
    debug.at(b, 3);
    b.ret(b.fadd(b.fmul(b.variable(x).get(), b.load(double, factor)), 1 / 3));
  });
  const results = [];
  for (const level of [0, 2, "s", "z"]) results.push((await jit(module, { level })).functions.scale(7));
  for (const options of [{ level: 2 }, { level: "z" }, { passes: "mem2reg" }]) {
    const optimized = await optimize(module, options);
    const text = String(optimized);
    if (text.includes("alloca") || !text.includes("line: 3")) throw new Error(text);
    results.push((await jit(optimized)).functions.scale(7));
  }
  console.log(...new Set(results));`;

test("jit and optimize work with nothing but the newest LLVM", () => {
  const env = {
    ...process.env,
    IRSMITH_CLANG: join(NEWEST_LLVM_FOLDER, "bin", `clang-${NEWEST_LLVM}`),
    IRSMITH_LIBLLVM: join(NEWEST_LLVM_FOLDER, "lib", `libLLVM-${NEWEST_LLVM}.so`),
  };
  expect(tool(process.execPath, ["--input-type=module", "-e", SCRIPT], { env }).stdout).toBe(`${7 * 0.1 + 1 / 3}\n`);
});

test("a libLLVM that is newer than irsmith serves the JIT, which reads nothing back", async () => {
  const machine = createNativeMachine(new Loader({ ...findLibLLVM(), llvm: NEWEST_LLVM + 1 }));
  const module = parseModule("declare i32 @n()\ndefine i32 @f() {\n %n = call i32 @n()\n ret i32 %n\n}");
  const compiled = await jitOn({ ...nodeHost, nativeMachine: () => machine }, module, {
    level: "s",
    imports: { n: () => 4 },
  });
  expect(compiled.functions.f()).toBe(4);
});

test("a known libLLVM is preferred to a newer one", () => {
  const folder = join(scratchFolder(), "lib");
  mkdirSync(folder);
  // LLVM 16 under a later version's name, so that the choice shows.
  symlinkSync("/usr/lib/x86_64-linux-gnu/libLLVM-16.so.1", join(folder, `libLLVM-${NEWEST_LLVM + 1}.so`));
  const { stdout } = irsmith(["doctor"], { env: { ...process.env, LD_LIBRARY_PATH: folder } });
  expect(stdout).toContain("libLLVM");
  expect(stdout).not.toContain(folder);
});

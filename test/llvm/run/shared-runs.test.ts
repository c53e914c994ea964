// At level 0 one run of Clang compiles many units. Each object has to be what a run of its own would make.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseModule } from "irsmith";
import { build } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { DEFAULT_LLVM, NEWEST_LLVM } from "../../../src/ir/versions.ts";
import { planBuild } from "../../../src/run/build/plan.ts";
import { recipeFor } from "../../../src/run/build/recipe.ts";
import { findClang } from "../../../src/run/native/find-clang.ts";
import { Workspace } from "../../../src/run/native/workspace.ts";
import { nodeHost } from "../../../src/run/node-host.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";
import { NEWEST_LLVM_FOLDER, OLDER_LLVMS } from "../../support/versions.ts";

afterEach(() => vi.unstubAllEnvs());

const PROGRAM = fileURLToPath(new URL("../../fixtures/split/program.cpp", import.meta.url));
const PORTABLE = `
  struct point { int x; double y; };
  static struct point origin = { 1, 2.5 };
  static const char *name(int n) { return n ? "some" : "none"; }
  double stretch(struct point p) { return p.x * p.y + origin.y; }
  int pick(int n) { switch (n) { case 1: return *name(n); case 7: return 2; } return stretch(origin); }
  struct point move(int n) { origin.x += pick(n); return origin; }`;

function irOf(args: string[], input?: string) {
  return parseModule(tool(llvmTool("clang"), ["-g", "-S", "-emit-llvm", "-o-", ...args], { input }).stdout);
}

async function expectSameObjects(module, options) {
  const { compiles } = recipeFor(planBuild(nodeHost, [module], options));
  expect(compiles.length).toBeGreaterThan(2);
  const workspace = new Workspace(findClang().clang, scratchFolder());
  const takeObjects = () =>
    compiles.map(({ output }) => {
      const object = readFileSync(workspace.pathOf(output));
      rmSync(workspace.pathOf(output));
      // A COFF header has the time.
      return (module.target.objectFormat === "coff" ? object.fill(0, 4, 8) : object).toString("base64");
    });
  for (const step of compiles) workspace.writeInputs(step);
  expect(await workspace.runTogether(compiles, undefined)).toBe(true);
  const together = takeObjects();
  for (const step of compiles) await workspace.run(step, undefined);
  expect(takeObjects().map((object, index) => object === together[index])).toEqual(together.map(() => true));
}

test.each([
  ...[...OLDER_LLVMS, DEFAULT_LLVM].map((llvm) => `clang-${llvm}`),
  join(NEWEST_LLVM_FOLDER, "bin", `clang-${NEWEST_LLVM}`),
])("%s makes the same objects of C++ in one run as in many", async (clang) => {
  vi.stubEnv("IRSMITH_CLANG", clang);
  await expectSameObjects(irOf([PROGRAM]), { unitSize: 200 });
});

test("so it does with AddressSanitizer", () =>
  expectSameObjects(irOf([PROGRAM]), { unitSize: 200, sanitize: "address" }));

test.each([
  "aarch64-linux-gnu",
  "armv7-linux-gnueabihf",
  "riscv64-linux-gnu",
  "x86_64-pc-windows-msvc",
  "arm64-apple-macosx11",
  "wasm32-unknown-unknown",
])("so it does for %s", (target) =>
  expectSameObjects(irOf([`--target=${target}`, "-xc", "-"], PORTABLE), { emit: "shared", unitSize: 1 }),
);

test("a warning from a shared run is given once, and again by the next build", async () => {
  const folder = scratchFolder();
  vi.stubEnv("IRSMITH_CACHE", join(folder, "cache"));
  const quiet = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `define i32 @f${n}() { ret i32 ${n} }`);
  const module = parseModule(`${quiet.join("\n")}
    define void @loud() { call void asm sideeffect ".warning \\22too loud\\22", ""()
      ret void }
    define i32 @main() { call void @loud()
      %n = call i32 @f7()
      ret i32 %n }`);
  for (const output of ["first", "second"].map((name) => join(folder, name))) {
    const warnings = [];
    await build(module, { output, unitSize: 1, onWarning: (warning) => warnings.push(warning) });
    expect(warnings).toEqual([expect.stringContaining("too loud")]);
    expect(tryTool(output, []).status).toBe(7);
  }
});

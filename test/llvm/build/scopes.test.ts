import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assertValid, type Module } from "../../../src/index.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { expectedTrace, randomScopeProgram, scopeModule } from "../../support/random-scopes.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { linkMsvc, runOnWine } from "../../support/wine.ts";

function compile(module: Module, level: number, folder: string): string {
  assertValid(module);
  const [source, object] = [join(folder, "program.ll"), join(folder, "program.o")];
  writeFileSync(source, String(module));
  tool(llvmTool("clang"), [
    `--target=${module.triple}`,
    `-O${level}`,
    "-fverify-intermediate-code",
    "-c",
    source,
    "-o",
    object,
  ]);
  return object;
}

function linkWith(compiler: string, object: string, output: string, ...options: string[]): string {
  tool(compiler, [object, "-o", output, ...options]);
  return output;
}

const PLATFORMS: Record<string, (object: string, folder: string) => string> = {
  "x86_64-linux-gnu": (object, folder) =>
    tool(linkWith(llvmTool("clang++"), object, join(folder, "program")), []).stdout,
  "x86_64-pc-windows-msvc": (object, folder) => runOnWine(linkMsvc([object], folder)).stdout,
  "x86_64-w64-windows-gnu": (object, folder) =>
    runOnWine(linkWith("x86_64-w64-mingw32-g++", object, join(folder, "program.exe"), "-static")).stdout,
};

const runs = Object.keys(PLATFORMS).flatMap((target) => [0, 2].map((level) => [target, level] as const));

test.each(runs)("random scopes run each cleanup once, in order, on %s at level %i", (target, level) => {
  const folder = scratchFolder();
  const program = randomScopeProgram(Number(process.env.SEED ?? 20) + level, 32, true);
  const object = compile(scopeModule(program, target), level, folder);
  expect(PLATFORMS[target](object, folder)).toBe(expectedTrace(program));
});

import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { findReferencesInFiles } from "irsmith/run";
import { expect, test } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const FIXTURES = new URL("../../fixtures/references/", import.meta.url);

function compiled(...flags) {
  const cwd = scratchFolder();
  const sources = ["main.cpp", "stats.cpp"];
  for (const file of sources) copyFileSync(new URL(file, FIXTURES), join(cwd, file));
  tool(llvmTool("clang++"), ["-g", "-emit-llvm", ...flags, ...sources], { cwd });
  return cwd;
}

function sourceHits(name, folder) {
  return findReferencesInFiles(name, [folder], { source: true }).flatMap(({ file, hits }) =>
    hits.map((hit) => [`${basename(file)[0]}${hit.line}`, hit.function, hit.definition].filter(Boolean).join(" ")),
  );
}

const EXPECTED = {
  total: ["s6 square argument", "s7 square", "s11 average local", "s13 average", "s15 average"],
  calls: ["s4 global", "s14 average", "s19 weigh"],
  square: ["s6 function", "s15 average"],
  Sample: ["s1 type", "s18 weigh", "s19 weigh"],
  add: ["s19 weigh local", "s20 weigh"],
};

test.each(["-S", "-c", "-S -fno-discard-value-names"])("references are the source's own, with %s", (flags) => {
  const folder = compiled(...flags.split(" "));
  for (const [name, expected] of Object.entries(EXPECTED)) expect(sourceHits(name, folder), name).toEqual(expected);
  // main.ll has only the mangled symbol.
  expect(sourceHits("average", folder)).toEqual(["m5 main", "s10 function"]);
});

test("a call that was inlined is still found", () => {
  expect(sourceHits("square", compiled("-S", "-O2"))).toEqual(EXPECTED.square);
});

test("each hit shows its line, which may be embedded in the IR", () => {
  const cwd = compiled("-S", "-gdwarf-5", "-gembed-source");
  const lines = readFileSync(join(cwd, "stats.cpp"), "utf8").split("\n");
  rmSync(join(cwd, "stats.cpp"));
  expect(irsmith(["refs", "calls", ".", "--source"], { cwd }).stdout).toBe(
    `stats.cpp: 3 references\n 4 ${lines[3]}  global\n14 ${lines[13]}  in average()\n19 ${lines[18]}  in weigh()\n`,
  );
});

import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DebugInfo, Module } from "irsmith";
import { formatCoverage, instrumentCoverage, readCoverage } from "irsmith/passes";
import { expect, test } from "vitest";
import { irsmith } from "../support/cli.ts";
import { scratchFolder } from "../support/tools.ts";

function moduleOf(name, directory, file = name) {
  const module = new Module(name, { target: "x86_64-linux-gnu" });
  const debug = new DebugInfo(module, { directory });
  module.define("start", {}, (b) => {
    debug.function(b, { file, line: 1 });
    debug.at(b, { file, line: 2 });
    b.ret();
  });
  return module;
}

test.each([
  ["/p", ["a/../x.toy", "./x.toy", "/p//x.toy", "../p/x.toy"], "/p/x.toy"],
  ["C:\\p", ["a\\..\\x.toy", "c:/p/x.toy"], "C:/p/x.toy"],
])("all spellings of a path in %s are one entry", (directory, spellings, path) => {
  const inputs = spellings.map((file, index) => {
    const { bytes, notesPath } = instrumentCoverage(moduleOf(`m${index}.toy`, directory, file), { directory });
    return { notes: { name: notesPath, bytes } };
  });
  expect(readCoverage(inputs).map((source) => source.path)).toEqual([path]);
});

test("source files with one name get notes of their own", () => {
  const notesOf = (name) => instrumentCoverage(moduleOf(name, "/q"), { directory: "/q" }).notesPath;
  const paths = ["util.c", "util.cpp", "audio/util.c", "video/util.c"].map(notesOf);
  expect(new Set(paths).size).toBe(4);
  expect([notesOf("util.c"), notesOf("audio/util.c")]).toEqual(["/q/util.gcno", paths[2]]);
});

test("the command keeps another source's notes, and follows symbolic links", () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "audio"));
  symlinkSync("audio", join(cwd, "sound"));
  writeFileSync(join(cwd, "audio/util.toy"), "one\ntwo\n");
  const instrument = (name, ...args) =>
    irsmith(["opt", "-", "--pass", "gcov", ...args], { cwd, input: String(moduleOf(name, cwd)) });
  expect([instrument("audio/util.toy").status, instrument("audio/util.toy").status]).toEqual([0, 0]);
  expect(instrument("video/util.toy").stderr).toMatch(/util.gcno describes .*audio.util.toy.*--gcov-notes/);
  expect(instrument("sound/util.toy", "--gcov-notes", "linked.gcno").status).toBe(0);
  expect(irsmith(["cov", ".", "--format", "lcov"], { cwd }).stdout.match(/^SF:/gm)).toHaveLength(1);
});

test("LCOV_EXCL comments leave lines, functions and branches out", () => {
  const text = ["a", "b // LCOV_EXCL_LINE", "// LCOV_EXCL_START", "f", "// LCOV_EXCL_STOP", "c // LCOV_EXCL_BR_LINE"];
  const lines = text.map((_, index) => ({ line: index + 1, count: 1, branches: [1, 0] }));
  const sources = [{ path: "a", lines, functions: [{ name: "f", line: 4, count: 0 }] }];
  const readSource = () => text.join("\r\n");
  const report = formatCoverage(sources, { format: "lcov", readSource });
  expect(report.match(/^(DA|FN|BRDA):\d/gm)).toEqual(["BRDA:1", "BRDA:1", "BRDA:5", "BRDA:5", "DA:1", "DA:5", "DA:6"]);
  expect(formatCoverage(sources, { readSource })).toContain("100.00% (3 of 3)");
});

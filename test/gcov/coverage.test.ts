import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertValid, DebugInfo, i32, Module, SourceError, UsageError } from "irsmith";
import { type CoverageOptions, formatCoverage, instrumentCoverage, readCoverage } from "irsmith/passes";
import { describe, expect, test } from "vitest";
import { irsmith } from "../support/cli.ts";
import { scratchFolder } from "../support/tools.ts";

/** Made by GCC 12 and by Clang 22 from ../fixtures/gcov/longjmp.c and flow.c, with one run. */
function sample(name: string) {
  const read = (extension: string) => ({
    name: `${name}.${extension}`,
    bytes: readFileSync(new URL(`../fixtures/gcov/${name}.${extension}`, import.meta.url)),
  });
  return { notes: read("gcno"), data: read("gcda") };
}

function twoFiles(statements = 1): Module {
  const module = new Module("src/main.toy", { target: "x86_64-linux-gnu" });
  const debug = new DebugInfo(module, { directory: "/project" });
  const tick = module.declare("tick");
  for (const [name, file] of [
    ["main", undefined],
    ["helper", "lib/helper.toy"],
  ] as const) {
    module.define(name, { params: [i32] }, (b, n) => {
      debug.function(b, { file, line: 1 });
      for (let line = 2; line < statements + 2; line++) {
        debug.at(b, line);
        b.if(b.icmp("eq", n, line), () => b.call(tick));
      }
    });
  }
  return module;
}

function instrumentedPaths(options: CoverageOptions): string[] {
  const module = twoFiles();
  const { bytes, notesPath } = instrumentCoverage(module, options);
  assertValid(module);
  return readCoverage([{ notes: { name: notesPath, bytes } }]).map(({ path }) => path);
}

describe("the pass", () => {
  test("names its files after the main source file", () => {
    expect(instrumentCoverage(twoFiles(), { directory: "/project/src" })).toMatchObject({
      notesPath: "/project/src/main.gcno",
      dataPath: "/project/src/main.gcda",
    });
    expect(instrumentCoverage(twoFiles(), { directory: "/build", notesPath: "out/a.gcno" })).toMatchObject({
      notesPath: "/build/out/a.gcno",
      dataPath: "/build/out/a.gcda",
    });
  });

  test("includes and excludes files by their full paths", () => {
    expect(instrumentedPaths({})).toEqual(["/project/lib/helper.toy", "/project/src/main.toy"]);
    expect(instrumentedPaths({ include: [/^\/project\/lib/g], directory: "/project" })).toEqual([
      "/project/lib/helper.toy",
    ]);
    expect(instrumentedPaths({ exclude: [/helper/] })).toEqual(["/project/src/main.toy"]);
    expect(instrumentedPaths({ include: [/toy$/], exclude: [/./], runtime: "embedded" })).toEqual([]);
  });

  test("counts only the edges off a spanning tree", () => {
    const module = twoFiles(100);
    module.define(module.getFunction("tick") ?? expect.fail(), () => {});
    instrumentCoverage(module);
    // 302 edges join the 201 blocks and the outside.
    expect(module.getFunction("main")?.instructions.filter(({ opcode }) => opcode === "store")).toHaveLength(101);
  });

  test("takes a very long function", () => {
    const { bytes } = instrumentCoverage(twoFiles(2000), { format: "gcc" });
    expect(readCoverage([{ notes: { name: "long.gcno", bytes } }])[0].lines).toHaveLength(2001);
  });

  test("refuses what it cannot do", () => {
    expect(() => instrumentCoverage(new Module("bare"))).toThrow(/no debug info.*-g.*DebugInfo/);
    expect(() => instrumentCoverage(twoFiles(), { format: "gcc", runtime: "linked" })).toThrow(UsageError);
    const module = twoFiles();
    instrumentCoverage(module);
    expect(() => instrumentCoverage(module)).toThrow("already");
  });
});

describe("the reader", () => {
  test("adds up the counts of several inputs", () => {
    const [{ lines, functions }] = readCoverage([sample("longjmp"), sample("longjmp")]);
    expect(lines.find(({ line }) => line === 7)).toEqual({ line: 7, count: 22, branches: [18, 4] });
    expect(functions).toEqual([
      { name: "leave", line: 6, count: 22 },
      { name: "main", line: 12, count: 2 },
    ]);
  });

  test.each(["longjmp", "flow"])("names %s's files wherever they are cut off", (name) => {
    const { notes, data } = sample(name);
    for (let length = 0; length < data.bytes.length - 4; length += 4) {
      const cut = { ...data, bytes: data.bytes.subarray(0, length) };
      expect(() => readCoverage([{ notes, data: cut }])).toThrow(`${name}.gcda: error: the file is cut off`);
    }
    for (let length = 1; length < notes.bytes.length - 4; length += 37) {
      const cut = { ...notes, bytes: notes.bytes.subarray(0, length) };
      expect(() => readCoverage([{ notes: cut, data }])).toThrow(`${name}.gcno: error: the file is cut off`);
    }
  });

  test("refuses stale data and other files", () => {
    const [{ notes }, { data }] = [sample("flow"), sample("longjmp")];
    expect(() => readCoverage([{ notes, data }])).toThrow(
      /^longjmp.gcda: error: these counts are not from .*flow.gcno/,
    );
    expect(() => readCoverage([{ notes: data }])).toThrow("not a .gcno file");
  });

  test("fails only with a SourceError on damaged notes", () => {
    const { notes, data } = sample("longjmp");
    for (let at = 0; at < notes.bytes.length; at += 7) {
      try {
        formatCoverage(readCoverage([{ notes: { ...notes, bytes: notes.bytes.with(at, 0xfe) }, data }]));
      } catch (error) {
        expect(error).toBeInstanceOf(SourceError);
      }
    }
  });
});

test("reports are annotated source with totals, or a tracefile", () => {
  const lines = [
    { line: 1, count: 2, branches: [2, 0] },
    { line: 3, count: 0, branches: [] },
  ];
  const sources = [{ path: "a.toy", lines, functions: [{ name: "f", line: 1, count: 2 }] }];
  expect(formatCoverage(sources, { readSource: () => "\uFEFFif x\r\n\r\ny\r\n" })).toBe(`        -:    0:Source:a.toy
function f called 2
        2:    1:if x
branch  0 taken 2
branch  1 taken 0
        -:    2:
    #####:    3:y

a.toy
  Lines:     50.00% (1 of 2)
  Branches:  50.00% (1 of 2)
  Functions: 100.00% (1 of 1)
`);
  expect(formatCoverage(sources, { format: "lcov" }).split("\n").join(" ")).toBe(
    "TN: SF:a.toy FN:1,f FNDA:2,f FNF:1 FNH:1 BRDA:1,0,0,2 BRDA:1,0,1,0 BRF:2 BRH:1 DA:1,2 DA:3,0 LF:2 LH:1 end_of_record ",
  );
});

test("opt writes the notes, and cov reads them or says what is wrong", () => {
  const cwd = scratchFolder();
  const input = String(twoFiles());
  expect(irsmith(["opt", "-", "--pass", "gcvo"], { cwd, input }).status).toBe(2);
  expect(irsmith(["opt", "-", "--pass", "gcov", "--pass", "gcov", "-o", "out.ll"], { cwd, input }).status).toBe(1);
  expect(readdirSync(cwd)).toEqual([]);

  mkdirSync(join(cwd, "build"));
  const args = ["opt", "-", "--pass", "gcov", "--gcov-notes", "build/a.gcno", "--gcov-exclude", "helper"];
  expect(irsmith(args, { cwd, input }).stdout).toContain("@llvm_gcov_init");
  const unrun = irsmith(["cov", ".", "--format", "lcov"], { cwd });
  expect(unrun.stdout.match(/^(SF|DA):.*/gm)).toEqual(["SF:/project/src/main.toy", "DA:1,0", "DA:2,0"]);
  expect(unrun.stderr).toContain("never run");

  writeFileSync(join(cwd, "build/a.gcda"), sample("flow").data.bytes);
  expect(irsmith(["cov", "build/a.gcda"], { cwd })).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("a.gcda: error:"),
  });
});

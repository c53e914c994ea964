import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule } from "irsmith";
import { instrumentCoverage } from "irsmith/passes";
import { describe, expect, test } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { Build, compareWithLlvm, csmithProgram, type LineCounts, lineCountsIn } from "../../support/gcov.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const SMALL = ["--max-funcs", "3", "--max-block-depth", "3", "--max-expr-complexity", "5"];

function fixture(name: string, flags: string[] = []) {
  return { name, flags, source: readFileSync(new URL(`../../fixtures/gcov/${name}`, import.meta.url), "utf8") };
}

function expectPairsEqual(pairs: Record<string, [unknown, unknown]>): void {
  for (const [what, [ours, theirs]] of Object.entries(pairs)) expect(ours, what).toEqual(theirs);
}

/** Compilers differ on which braces and labels have code, so only statements are compared. */
function statements(counts: LineCounts, source: string): LineCounts {
  const lines = source.split("\n");
  const isStatement = (line: number) =>
    /\w.*[;)]( \{)?$/.test(lines[line - 1]) && !/for \(;;\)|catch/.test(lines[line - 1]);
  return Object.fromEntries(
    lines.flatMap((_, index) =>
      isStatement(index + 1) && index + 1 in counts ? [[index + 1, counts[index + 1]]] : [],
    ),
  );
}

describe("where every call returns, the counts are those of LLVM's pass", () => {
  test("switch, indirectbr, callbr, musttail and statements over several lines", () => {
    // LLVM miscounts where it has to split a critical edge, as for these two: it has `classify` called 15 times for 9.
    const { name, source } = fixture("flow.c");
    const simpler = source.replace("case 7:", "").replace(" || x == 20", "");
    expectPairsEqual(compareWithLlvm(scratchFolder(), { name, source: simpler }));
  });

  test.each([1, 5])("csmith's program %i", (seed) => {
    const folder = scratchFolder();
    expectPairsEqual(compareWithLlvm(folder, csmithProgram(seed, folder, SMALL)));
  });

  test.each([6, 7])("csmith's program %i, with its lines broken and joined, and every call in doubt", (seed) => {
    const folder = scratchFolder();
    const program = csmithProgram(seed, folder, SMALL);
    const [declarations, code] = program.source.split("/* --- FUNCTIONS --- */");
    const reflowed = code.replace(/, |&& |[;{}]\n/g, (mark, at) =>
      at % 3 === 0 ? `${mark.trim()}${mark.endsWith(" ") ? "\n" : " "}` : mark,
    );
    const source = `#define static __attribute__((weak))\n${declarations}${reflowed}`;
    expectPairsEqual(compareWithLlvm(folder, { ...program, source }));
  });
});

test.each(["exit.c", "longjmp.c", "throw.cpp", "reset.c"])("%s has the counts that GCC gives it", (name) => {
  const [folder, program] = [scratchFolder(), fixture(name)];
  const gcc = new Build(folder, "gcc", program).withGcc().run();
  const expected = statements(gcc.gcov(), program.source);
  expect(gcc.read().counts).toEqual(gcc.gcov());

  const linked = new Build(folder, "linked", program).withIrsmith().run();
  expect(statements(linked.llvmCov(), program.source)).toEqual(expected);
  expect(linked.read().counts).toEqual(linked.llvmCov());

  const embedded = new Build(folder, "embedded", program).withIrsmith({ format: "gcc" }).run();
  expect(statements(embedded.gcov(), program.source)).toEqual(expected);
  expect(embedded.read().counts).toEqual(embedded.gcov());
});

test.each(["linked", "embedded"] as const)(
  "fork and exec neither lose nor double counts with the %s runtime",
  (runtime) => {
    const build = new Build(scratchFolder(), "ours", fixture("fork.c")).withIrsmith({ runtime }).run();
    expect(build.llvmCov()).toMatchObject({ 7: 1, 12: 1, 14: 2, 15: 2, 16: 1, 17: 1, 18: 1, 19: 0, 21: 1, 22: 1 });
  },
);

test("a loop that closes on one line counts that line only when it is reached", () => {
  const source = (rounds: number) => `void exit(int); int n;
    void step(void) { if (++n > 3) exit(0); }
    int main(void) {
    again: step();
      if (n < ${rounds}) goto again;
    }`;
  expectPairsEqual(compareWithLlvm(scratchFolder(), { name: "ends.c", source: source(3) }));
  const build = new Build(scratchFolder(), "ours", { name: "exits.c", source: source(9) }).withIrsmith().run();
  expect(build.llvmCov()).toMatchObject({ 4: 4, 5: 3, 6: 0 });
});

test("gcov, gcovr and lcov read GCC's format", () => {
  const program = fixture("flow.c");
  const build = new Build(scratchFolder(), "gcc", program).withIrsmith({ format: "gcc" }).run();
  const { counts, branches } = build.read();
  expect(counts).toMatchObject({ 7: 9, 11: 2, 13: 3, 16: 0, 18: 6, 51: 0, 56: 10, 59: 6, 61: 5, 62: 5, 67: 3 });
  const gcov = tool("gcov", ["-t", "flow.gcda"], { cwd: build.folder });
  expect([lineCountsIn(gcov.stdout, "flow.c"), gcov.stderr]).toEqual([counts, ""]);

  const [{ lines }] = JSON.parse(build.tool("gcovr", ["--json", "-"])).files;
  const withCode = lines.filter((line: { line_number: number }) => line.line_number in counts);
  expect(
    Object.fromEntries(withCode.map((line: { line_number: number; count: number }) => [line.line_number, line.count])),
  ).toEqual(counts);

  const records = (tracefile: string) => tracefile.match(/^(SF|DA|FNDA):.*/gm)?.sort();
  const taken = (tracefile: string) =>
    Array.from(tracefile.matchAll(/^BRDA:.*,(.*)/gm), ([, count]) => Number(count) || 0).sort();
  const theirs = build.tool("lcov", ["-q", "--rc", "lcov_branch_coverage=1", "-c", "-d", ".", "-o", "-"]);
  const ours = irsmith(["cov", build.folder, "--format", "lcov"]).stdout;
  expect(records(ours)).toEqual(records(theirs));
  expect([taken(ours), taken(theirs)]).toEqual([branches.toSorted(), branches.toSorted()]);
});

test("the embedded runtime adds up repeated runs in LLVM's format", () => {
  const build = new Build(scratchFolder(), "ours", fixture("exit.c")).withIrsmith({ runtime: "embedded" });
  const once = Object.values(build.run().llvmCov());
  expect(Object.values(build.run().run().llvmCov())).toEqual(once.map((count) => count * 3));
  expect(build.llvmCovReport()).toContain("Runs:3");
});

test("atomic counters lose no counts between threads", () => {
  const build = new Build(scratchFolder(), "ours", fixture("threads.c")).withIrsmith({ atomic: true }).run();
  expect(build.llvmCov()).toMatchObject({ 5: 2_000_004, 6: 2_000_000 });
});

test.each([
  ["i686-linux-gnu", "qemu-i386"],
  ["s390x-linux-gnu", "qemu-s390x"],
])("the embedded runtime works on %s", (target, qemu) => {
  const build = new Build(scratchFolder(), "ours", fixture("exit.c", [`--target=${target}`])).instrument({
    format: "gcc",
  });
  build.tool(llvmTool("clang"), [`--target=${target}`, "-O2", "-c", "counted.ll"]);
  build.tool(`${target}-gcc`, ["-static", "counted.o"]);
  build.tool(qemu, ["a.out"]);
  build.tool(qemu, ["a.out"]);
  expect(build.gcov()).toMatchObject({ 6: 8, 8: 2, 9: 6, 15: 6, 24: 6, 31: 2, 32: 0 });
});

test("functions with Windows' exception pads are instrumented, and still compile", () => {
  const program = fixture("throw.cpp", ["--target=x86_64-pc-windows-msvc"]);
  const build = new Build(scratchFolder(), "ours", program).instrument({ format: "gcc" });
  build.tool(llvmTool("llc"), ["-filetype=obj", "counted.ll"]);
  expect(build.tool("gcov-dump", ["throw.gcno"])).toContain("`main'");
});

test("the files go where Clang has recorded that they should", () => {
  const flags = [
    "-g",
    "-S",
    "-emit-llvm",
    "--coverage",
    "-Xclang",
    "-disable-llvm-passes",
    "-x",
    "c",
    "-",
    "-o",
    "named.ll",
  ];
  const cwd = scratchFolder();
  tool(llvmTool("clang"), flags, { cwd, input: "int main(void) { return 0; }" });
  const { notesPath, dataPath } = instrumentCoverage(parseModule(readFileSync(join(cwd, "named.ll"))));
  expect([notesPath, dataPath]).toEqual([join(cwd, "named.gcno"), join(cwd, "named.gcda")]);
});

test("opt, run and cov work together, on WebAssembly and natively", () => {
  for (const [engine, flags] of [
    ["wasm", ["--target=wasm32-wasip1"]],
    ["clang", []],
  ] as const) {
    const cwd = new Build(scratchFolder(), engine, fixture("exit.c")).folder;
    tool(llvmTool("clang"), [...flags, "-g", "-S", "-emit-llvm", "exit.c"], { cwd });
    const direct = irsmith(["run", "exit.ll", "--coverage", "--engine", engine], { cwd });
    expect(lineCountsIn(direct.stdout, "exit.c")).toMatchObject({ 6: 4, 8: 1, 9: 3, 24: 3, 32: 0 });

    expect(
      irsmith(["opt", "exit.ll", "--pass", "gcov", "--gcov-runtime", "embedded", "-o", "counted.ll"], { cwd }).stderr,
    ).toBe("");
    for (let run = 0; run < 2; run++) expect(irsmith(["run", "counted.ll"], { cwd }).status).toBe(0);
    expect(lineCountsIn(irsmith(["cov", "."], { cwd }).stdout, "exit.c")).toMatchObject({
      6: 8,
      8: 2,
      9: 6,
      24: 6,
      32: 0,
    });
  }
});

test("one dump writes the counts of every module in the program", () => {
  const folder = scratchFolder();
  const library = { name: "library.c", source: "int twice(int x) {\n  return x * 2;\n}\n" };
  const source =
    "void __gcov_dump(); void _exit(int); int twice(int);\nint main() { twice(twice(1)); __gcov_dump(); _exit(0); }\n";
  const [first, second] = [library, { name: "main.c", source }].map((program) =>
    new Build(folder, program.name, program).instrument({ format: "gcc" }),
  );
  second.tool(llvmTool("clang"), ["counted.ll", join(first.folder, "counted.ll")]);
  expect([second.run().gcov(), first.gcov()]).toEqual([{ 2: 1 }, { 1: 2, 2: 2 }]);
});

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { DebugInfo, i1, i32, Module, ptr } from "irsmith";
import { instrumentCoverage, readCoverage } from "irsmith/passes";
import { build } from "irsmith/run";
import { expect, test } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { Build, lineCountsIn } from "../../support/gcov.ts";
import { installed } from "../../support/installed.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const NEW_GCOV = installed("gcc/bin/x86_64-conda-linux-gnu-gcov");

test("the command writes for the gcov that is installed", () => {
  const source = "int main(void) {\n  int n = 0;\n  for (int i = 0; i < 3; i++)\n    n++;\n  return n - 3;\n}\n";
  const theirs = new Build(scratchFolder(), "gcc", { name: "p.c", source }).withGcc().run().gcov();
  for (const gcov of ["gcov", NEW_GCOV]) {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "p.c"), source);
    tool(llvmTool("clang"), ["-g", "-S", "-emit-llvm", "p.c"], { cwd });
    const args = ["opt", "p.ll", "--pass", "gcov", "--gcov-format", "gcc", "-o", "counted.ll"];
    expect(irsmith(args, { cwd, env: { ...process.env, GCOV: gcov } }).stderr).toBe("");
    tool(llvmTool("clang"), ["counted.ll"], { cwd });
    tool("./a.out", [], { cwd });
    const { stdout, stderr } = tool(gcov, ["-t", "p.gcda"], { cwd });
    expect([stderr, lineCountsIn(stdout, "p.c")]).toEqual(["", theirs]);
  }
});

const { statements } = fc.letrec((tie) => ({
  statements: fc.array(tie("statement"), { maxLength: 4 }),
  statement: fc.record({
    line: fc.integer({ min: 2, max: 7 }),
    action: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom("work", "work", "call", "exit"),
      fc.tuple(fc.boolean(), tie("statements"), tie("statements")),
    ),
  }),
}));

/** Adds the lines that run to `ran`, and says whether the program goes on. */
function interpret(list, ran): boolean {
  return list.every(({ line, action }) => {
    ran.add(line);
    return Array.isArray(action) ? interpret(action[action[0] ? 1 : 2], ran) : action !== "exit";
  });
}

test.each(["llvm", "gcc"] as const)("a line counts 0 in %s's format just when it never ran", async (format) => {
  const programs = fc.sample(statements, { seed: 3, numRuns: 300 });
  const directory = scratchFolder();
  const module = new Module("random.toy", { target: "x86_64-linux-gnu" });
  const debug = new DebugInfo(module, { directory });
  const [exit, getpid] = [module.declare("exit", { params: [i32] }), module.declare("getpid", { returns: i32 })];
  const functions = programs.map((program, index) =>
    module.define(`f${index}`, {}, (b) => {
      const file = `f${index}.toy`;
      debug.function(b, { file, line: 1 });
      const flag = b.variable(i1.const(false));
      const emit = (list) => {
        for (const { line, action } of list) {
          debug.at(b, { file, line });
          flag.set(action[0] === true);
          if (action === "call") b.call(getpid);
          else if (action === "exit") b.call(exit, [0]);
          else if (action !== "work")
            b.if(
              flag.get(),
              () => emit(action[1]),
              () => emit(action[2]),
            );
        }
        // The jump out of an arm belongs to no statement.
        debug.at(b, { file, line: 0 });
      };
      emit(program);
      b.ret();
    }),
  );
  const [fork, wait] = [
    module.declare("fork", { returns: i32 }),
    module.declare("wait", { returns: i32, params: [ptr] }),
  ];
  module.define("main", { returns: i32 }, (b) => {
    for (const fn of functions) {
      b.if(b.icmp("eq", b.call(fork), 0), () => {
        b.call(fn);
        b.ret(0);
      });
      b.call(wait, [ptr.null()]);
    }
    b.ret(0);
  });
  const { bytes, notesPath, dataPath } = instrumentCoverage(module, { format, runtime: "embedded", directory });
  await build(module, { output: join(directory, "random") });
  tool("./random", [], { cwd: directory });
  const sources = readCoverage([
    { notes: { name: notesPath, bytes }, data: { name: dataPath, bytes: readFileSync(dataPath) } },
  ]);
  for (const [index, program] of programs.entries()) {
    const ran = new Set([1]);
    interpret(program, ran);
    const { lines } = sources.find(({ path }) => path.endsWith(`/f${index}.toy`)) ?? { lines: [{ line: 1, count: 1 }] };
    const counted = lines.filter(({ count }) => count > 0).map(({ line }) => line);
    expect(counted, JSON.stringify(program)).toEqual([...ran].sort());
  }
});

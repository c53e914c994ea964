// C's `exit` in JIT code ends the process, so each scenario has one of its own. The same code, linked, is the oracle.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { RUNTIMES } from "../../support/installed.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";

const fixture = (name: string) => fileURLToPath(new URL(`../../fixtures/jit/${name}`, import.meta.url));
const LIBRARY = `
  static struct Guard { const char *volatile state = "library alive"; ~Guard() { state = "library dead"; } } guard;
  extern "C" const char *state() { return guard.state; }`;

function setUp() {
  const folder = scratchFolder();
  const [library, ir, program] = ["libstate.so", "exit.ll", "linked"].map((name) => join(folder, name));
  const clang = llvmTool("clang");
  tool(clang, ["-xc++", "-shared", "-fPIC", "-", "-o", library], { input: LIBRARY });
  tool(clang, ["-S", "-emit-llvm", fixture("exit.c"), "-o", ir]);
  const ending = ({ status, stdout }) => ({ status, stdout });
  return {
    linked(leave: string) {
      tool(clang, [`-DLEAVE=${leave}`, fixture("exit.c"), library, "-o", program]);
      return ending(tryTool(program, []));
    },
    onJit: (scenario: string, [command, ...args] = RUNTIMES.node) =>
      ending(tryTool(command, [...args, fixture("exit.mjs"), ir, library, scenario])),
  };
}

test.each([
  ["directly", "directly"],
  ["in_library", "in_library"],
  ["on_joined_thread", "on_joined_thread"],
  ["in_child", "in_child"],
  ["asynchronously", "directly"],
  ["inWorker", "directly"],
])("exit runs handlers and destructors as a linked program does: %s", (scenario, leave) => {
  const { linked, onJit } = setUp();
  const expected = linked(leave);
  expect(expected.stdout).toContain("last destructor");
  expect(onJit(scenario)).toEqual(expected);
});

test.each(Object.keys(RUNTIMES))("on %s, a command that the code starts has its output", (name) => {
  const { linked, onJit } = setUp();
  expect(onJit("after_command", RUNTIMES[name])).toEqual(linked("after_command"));
});

test("exit ends the latest module first, and none that is disposed of", () => {
  const { linked, onJit } = setUp();
  expect(onJit("amongOthers")).toEqual({ status: 3, stdout: `c\ne\na\n${linked("directly").stdout}d\nb\n` });
});

test.each(Object.keys(RUNTIMES))("on %s, C's exit runs them, and the end of JavaScript does not", (name) => {
  const { linked, onJit } = setUp();
  expect(onJit("directly", RUNTIMES[name])).toEqual(linked("directly"));
  for (const scenario of ["byRunningOut", "byProcessExit"]) {
    expect(onJit(scenario, RUNTIMES[name]), scenario).toEqual({ status: 0, stdout: "" });
  }
  // Deno may still be ending the worker when the process exits, and then its destructors do run.
  expect(onJit("afterTermination", RUNTIMES[name])).toMatchObject({
    status: 0,
    ...(name !== "deno" && { stdout: "" }),
  });
});

// Each scenario has a process of its own, since what is tested is that it neither hangs nor aborts.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { RUNTIMES } from "../../support/installed.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";
import { NEWEST_LLVM_FOLDER } from "../../support/versions.ts";

const fixture = (name: string) => fileURLToPath(new URL(`../../fixtures/jit/${name}`, import.meta.url));
const OUTPUTS = {
  served: "19800\nnamed\n2 1\n",
  crowded: "199980000\n",
  concurrent: "300 true\n",
  failing: "SyntaxError,2\nSyntaxError\n",
  blocked: "UsageError true 4\n",
  polled: "ticked\n",
  disposed: "survived\n",
  keyed: "survived\n",
  exited: "leaving\n",
  terminated: "survived 1\n",
};

function scriptArguments(scenario: string, flags: string[] = []): string[] {
  const file = join(scratchFolder(), "threads.ll");
  tool(llvmTool("clang"), [...flags, "-S", "-emit-llvm", fixture("threads.c"), "-o", file]);
  return [fixture("threads.mjs"), file, scenario];
}

function expectScenario([command, ...args]: string[], scenario: string, variables = {}) {
  const env = { ...process.env, NO_COLOR: "1", ...variables };
  const result = tryTool("timeout", ["-s", "KILL", "60", command, ...args, ...scriptArguments(scenario)], { env });
  expect(result).toMatchObject({ status: 0, stderr: "", stdout: OUTPUTS[scenario] });
}

test.each(Object.keys(OUTPUTS))("callbacks from threads: %s", (scenario) => expectScenario(RUNTIMES.node, scenario));

test("callbacks from threads work while async hooks are on", () => {
  const hooks = 'import { createHook } from "node:async_hooks"; createHook({ init() {} }).enable();';
  expectScenario([...RUNTIMES.node, `--import=data:text/javascript,${hooks}`], "served");
});

test.each(["bun", "deno"])("callbacks from threads work on %s", (runtime) => {
  for (const scenario of ["served", "crowded", "polled", "exited"]) expectScenario(RUNTIMES[runtime], scenario);
});

test.each(["libLLVM-16.so.1", "libLLVM.so.19.1", join(NEWEST_LLVM_FOLDER, "lib/libLLVM-23.so")])(
  "callbacks from threads work with %s",
  (IRSMITH_LIBLLVM) => expectScenario(RUNTIMES.node, "served", { IRSMITH_LIBLLVM }),
);

test.each(Object.keys(RUNTIMES))("on %s, C's output waits for a slow reader, and stays in order", (runtime) => {
  const slowReader = ["-c", '"$@" | (read first; sleep 0.5; uniq -c)', "sh"];
  const { stdout } = tool("sh", [...slowReader, ...RUNTIMES[runtime], ...scriptArguments("flooded")]);
  expect(stdout.replace(/^ +/gm, "")).toBe("9999 a line of output\n1 done\n");
});

test("gdb stops at a source line, and shows its variables and callers", () => {
  const line =
    readFileSync(fixture("threads.c"), "utf8")
      .split("\n")
      .findIndex((text) => text.includes("return sum;")) + 1;
  const commands = ["set breakpoint pending on", `break threads.c:${line}`, "run", "print sum", "backtrace 1", "kill"];
  const args = ["-q", "-batch", "-nx", ...commands.flatMap((command) => ["-ex", command])];
  const { stdout } = tool("gdb", [...args, "--args", process.execPath, ...scriptArguments("served", ["-g"])]);
  expect(stdout).toContain(`fan_out (threads=4, each=100) at`);
  expect(stdout).toContain("$1 = 19800");
});

test("perf names the functions, and without perf no file is left", () => {
  const script = `
    import { parseModule } from "irsmith";
    import { jit } from "irsmith/run";
    const { functions } = await jit(parseModule(\`
      define internal void @hot_loop() {
      entry: br label %loop
      loop: %n = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %n, 1
        %more = icmp ult i32 %next, 100000000
        br i1 %more, label %loop, label %done
      done: ret void }
      define void @go() { call void @hot_loop()
        ret void }\`), { level: 0 });
    functions.go();
    console.log(process.pid);`;
  const node = [process.execPath, "--input-type=module", "-e", script];
  const mapOf = ({ stdout }: { stdout: string }) => `/tmp/perf-${stdout.trim()}.map`;
  const data = join(scratchFolder(), "perf.data");
  const map = mapOf(tool("perf", ["record", "-q", "-N", "-e", "cpu-clock:u", "-o", data, ...node]));
  onTestFinished(() => rmSync(map, { force: true }));
  expect(tool("perf", ["report", "-i", data, "--stdio", "--sort", "symbol"]).stdout).toContain("hot_loop");
  expect(existsSync(mapOf(tool(node[0], node.slice(1))))).toBe(false);
});

import { readFileSync } from "node:fs";
import { type Module, parseModule } from "irsmith";
import { foldTrampolines } from "irsmith/passes";
import { expect, test } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { nestedProgram } from "../../support/nested-functions.ts";
import { canonical, scratchFolder, tool, tryTool } from "../../support/tools.ts";

const fixture = (name: string) => readFileSync(new URL(`../../fixtures/passes/${name}.ll`, import.meta.url), "utf8");
const fold = (input: string) => irsmith(["opt", "-", "--pass", "fold-trampolines"], { input }).stdout;

/** The wasm engine refuses landing pads, so for it the fixture's invoke becomes a call. */
const withoutUnwinding = (text: string) =>
  text
    .replace(/ personality ptr \S+/, "")
    .replace(/invoke (.*) to label %ok unwind label %bad/, "call $1\n  br label %ok")
    .replace(/^bad:[\s\S]*?(?=^}|^ok:)/m, "");

function calls(module: Module): string[] {
  const all = module.functions.flatMap((fn) => fn.instructions.filter((instruction) => instruction.isCall));
  const described = all.map(
    ({ callee, functionType }) => `${callee.kind === "function" && callee.name} ${functionType}`,
  );
  return described.filter((call) => !call.startsWith("llvm."));
}

test.each(["trampoline_call_invoke", "trampoline_preserved_and_refused"])("%s folds as under LLVM", (name) => {
  const input = fixture(name);
  const theirs = tool(llvmTool("opt"), ["-S", "-passes=instcombine<no-verify-fixpoint>"], { input }).stdout;
  expect(calls(parseModule(canonical(fold(input))))).toEqual(calls(parseModule(theirs)));
});

test("a folded program needs no executable stack, and runs on WebAssembly", () => {
  const input = fold(fixture("trampoline_call_invoke"));
  const cwd = scratchFolder();
  tool(llvmTool("clang"), ["-w", "-xir", "-", "-Wl,-z,noexecstack"], { cwd, input });
  expect(tryTool("./a.out", [], { cwd }).status).toBe(42);
  const forWasm = fold(withoutUnwinding(fixture("trampoline_call_invoke")));
  expect(irsmith(["run", "-", "--engine", "wasm"], { input: forWasm }).status).toBe(42);
});

test("run says what WebAssembly cannot do", () => {
  const escaping = nestedProgram("wasm32-wasip1", true);
  foldTrampolines(escaping);
  expect(irsmith(["run", "-", "--engine", "wasm"], { input: String(escaping) }).stderr).toContain(
    "llvm.init.trampoline",
  );
  const input = fold(withoutUnwinding(fixture("trampoline_call_invoke")).replace("define internal", "define"));
  expect(irsmith(["run", "-", "--engine", "wasm"], { input }).stderr).toContain('"inner" has a nest parameter');
});

test.each([
  ["x86_64-linux-gnu", "gcc", "env"],
  ["i686-linux-gnu", "i686-linux-gnu-gcc", "qemu-i386"],
  ["aarch64-linux-gnu", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
  ["riscv64-linux-gnu", "riscv64-linux-gnu-gcc", "qemu-riscv64"],
])("a trampoline that stays runs on %s", (target, gcc, runner) => {
  const cwd = scratchFolder();
  const input = String(nestedProgram(target, true));
  tool(llvmTool("clang"), [`--target=${target}`, "-w", "-c", "-xir", "-", "-o", "a.o"], { cwd, input });
  tool(gcc, ["-static", "a.o", "-Wl,-z,execstack"], { cwd });
  expect(tryTool(runner, ["./a.out"], { cwd }).status).toBe(42);
});

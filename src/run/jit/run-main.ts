// `run` on the jit engine: the part in the process that asked. children/jit-main.ts is the other.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Module } from "../../build/module.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import { checkCLibraryCalls } from "../c-library-calls.ts";
import { checkModule, checkRunsOn, refuseTrampolines } from "../checks.ts";
import type { JitMainFailure, JitMainRequest } from "../children/jit-main.ts";
import { isLibraryPath } from "../compiler.ts";
import { type Ending, ToolError } from "../errors.ts";
import { nativeMachine } from "../native/machine.ts";
import { writeInPlace } from "../output-file.ts";
import type { RunOptions } from "../program.ts";
import { prepare } from "./prepare.ts";

/** `startChild` runs children/jit-main.ts with one argument. */
export async function runOnJit(
  module: Module,
  options: RunOptions,
  folder: string,
  startChild: (argument: string) => Promise<Ending>,
): Promise<Ending> {
  const { level = 0, libraries = [], args = [] } = options;
  checkModule("run", module);
  const machine = nativeMachine();
  checkRunsOn(module, machine.target.triple, "jit");
  refuseTrampolines(module, "in the JIT");
  checkCLibraryCalls([module], machine.target.triple, options);
  const { input, declared } = prepare(module, machine, level);
  const request: JitMainRequest = {
    moduleFile: join(folder, "module.ll"),
    outcomeFile: join(folder, "outcome"),
    declared,
    // The child may start in another folder.
    libraries: libraries.map((name) => (isLibraryPath(name) && existsSync(name) ? resolve(name) : name)),
    level,
    args,
  };
  const requestFile = join(folder, "request.json");
  writeInPlace(request.moduleFile, input);
  writeInPlace(requestFile, JSON.stringify(request));

  const ending = await startChild(requestFile);
  if (!existsSync(request.outcomeFile)) {
    throw new ToolError(`LLVM ${machine.llvm} ended its process while compiling the module`, decodeText(ending.stderr));
  }
  const outcome = readFileSync(request.outcomeFile, "utf8");
  if (outcome === "") return ending;
  const { name, reason, output }: JitMainFailure = JSON.parse(outcome);
  throw name === "UnsupportedError" ? new UnsupportedError(reason) : new ToolError(reason, output);
}

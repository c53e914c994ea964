// Shows a build as commands, for another build system to run.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { assertCompilable } from "../../verify/verify.ts";
import type { Step } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { commandLine } from "../native/command-line.ts";
import { checkOutput, writeWholeFile } from "../output-file.ts";
import { contentBytes } from "../wasm/bundled-compiler.ts";
import { modulesOf } from "./inputs.ts";
import { productName } from "./link-step.ts";
import type { Plan } from "./plan.ts";
import { recipeFor } from "./recipe.ts";

/** One run of a tool. All paths are absolute. */
export interface BuildCommand {
  /** The program to run. */
  readonly command: string;
  /** Its arguments. */
  readonly args: readonly string[];
  /** The files that it reads, apart from headers and the libraries that the linker looks up by name. */
  readonly inputs: readonly string[];
  /** The files that it writes. An archive that exists has to be removed first, or the archiver adds to it. */
  readonly outputs: readonly string[];
}

interface Places {
  readonly folder: string;
  readonly output: string;
  readonly userFiles: readonly string[];
}

/** Keeps the time of a file that has not changed, by which a build system decides what to run again. */
function writeIfChanged(path: string, bytes: Uint8Array): void {
  if (!existsSync(path) || !readFileSync(path).equals(bytes)) writeWholeFile(path, bytes);
}

export function commandsOf(plan: Plan, { folder, output, userFiles }: Places): BuildCommand[] {
  const { installation } = plan.toolchain.compiler;
  if (installation === undefined) {
    throw new ToolError(`There are no commands to show: no installed Clang can build for ${plan.target}.`);
  }
  for (const module of modulesOf(plan.inputs)) assertCompilable(module);
  const { compiles, joins } = recipeFor({ ...plan, isRunByOthers: true });
  const beside = productName("");
  const pathOf = (name: string) =>
    resolve(name.startsWith(beside) ? join(dirname(output), name.slice(beside.length)) : join(folder, name));
  const userPaths = userFiles.map((file) => resolve(file));

  const commandOf = (step: Step): BuildCommand => {
    for (const [name, content] of Object.entries(step.inputs)) {
      checkOutput(pathOf(name), userFiles);
      writeIfChanged(pathOf(name), contentBytes(content));
    }
    const args = commandLine(step, pathOf);
    const ours = [...Object.keys(step.inputs), ...(step.needs ?? [])].map(pathOf);
    const inputs = [...ours, ...userPaths.filter((path) => args.includes(path))];
    const outputs = [step.output, ...(step.sideOutputs ?? [])].map(pathOf);
    return { command: installation.pathOf(step.tool), args, inputs, outputs };
  };
  return [...compiles, ...joins()].map(commandOf);
}

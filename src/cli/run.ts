import type { Module } from "../build/module.ts";
import type { Engine } from "../run/compiler.ts";
import { run } from "../run/engines.ts";
import { CrashError } from "../run/errors.ts";
import { runWithCoverage } from "./gcov.ts";
import { loadModule } from "./modules.ts";
import { reportError } from "./report.ts";
import { type ToolFlags, toolOptions } from "./tool-flags.ts";

interface Options extends ToolFlags {
  readonly engine?: Engine;
  readonly coverage?: boolean;
}

export async function runCommand(file: string, args: string[], options: Options): Promise<void> {
  const module = loadModule(file);
  const start = () => runModule(module, args, options);
  await (options.coverage ? runWithCoverage(module, start) : start());
}

async function runModule(module: Module, args: string[], options: Options): Promise<void> {
  try {
    process.exitCode = (await run(module, { ...toolOptions(options), engine: options.engine, args })).status;
  } catch (error) {
    if (!(error instanceof CrashError)) throw error;
    // Like any program in a pipeline, it ends in silence when its reader has left.
    if (error.signal !== "SIGPIPE") reportError(error);
    process.exitCode = error.status;
  }
}

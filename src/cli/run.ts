import type { Module } from "../build/module.ts";
import type { Engine, Level } from "../run/compiler.ts";
import { run } from "../run/engines.ts";
import { CrashError } from "../run/errors.ts";
import { runWithCoverage } from "./gcov.ts";
import { loadModule } from "./modules.ts";
import { reportError } from "./report.ts";

interface Options {
  readonly engine?: Engine;
  readonly level?: Level;
  readonly library?: string[];
  readonly coverage?: boolean;
}

export async function runCommand(file: string, args: string[], options: Options): Promise<void> {
  const module = loadModule(file);
  const start = () => runModule(module, args, options);
  await (options.coverage ? runWithCoverage(module, start) : start());
}

async function runModule(module: Module, args: string[], options: Options): Promise<void> {
  const { engine, level, library: libraries } = options;
  try {
    process.exitCode = (await run(module, { engine, level, libraries, args })).status;
  } catch (error) {
    if (!(error instanceof CrashError)) throw error;
    // Like any program in a pipeline, it ends in silence when its reader has left.
    if (error.signal !== "SIGPIPE") reportError(error);
    process.exitCode = error.status;
  }
}

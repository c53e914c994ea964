// Coverage on the command line: the gcov pass of `opt`, and `run --coverage`.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Module } from "../build/module.ts";
import { readCoverage } from "../passes/gcov/coverage.ts";
import type { CoverageFormat } from "../passes/gcov/format.ts";
import { type CoverageOptions, instrumentCoverage } from "../passes/gcov/instrument.ts";
import { withTemporaryFolder } from "../run/cleanup.ts";
import { assertValid } from "../verify/verify.ts";
import { printCoverage } from "./cov.ts";
import { readInput } from "./files.ts";
import type { SideFile } from "./pass-table.ts";
import { CommandLineError, reportWarning } from "./report.ts";

export interface GcovOptions {
  readonly gcovFormat?: CoverageFormat;
  readonly gcovRuntime?: CoverageOptions["runtime"];
  readonly gcovAtomic?: boolean;
  readonly gcovInclude?: string[];
  readonly gcovExclude?: string[];
  readonly gcovNotes?: string;
}

function patterns(sources: readonly string[] = []): RegExp[] {
  try {
    return sources.map((source) => new RegExp(source));
  } catch (error) {
    throw new CommandLineError((error as SyntaxError).message);
  }
}

export function gcovPass(module: Module, options: GcovOptions): SideFile {
  if (options.gcovFormat === "gcc" && options.gcovRuntime === "linked") {
    throw new CommandLineError("--gcov-format gcc needs the embedded runtime, since Clang's cannot write it.");
  }
  const { notesPath, bytes } = instrumentCoverage(module, {
    format: options.gcovFormat,
    runtime: options.gcovRuntime,
    atomic: options.gcovAtomic,
    include: patterns(options.gcovInclude),
    exclude: patterns(options.gcovExclude),
    notesPath: options.gcovNotes,
    directory: process.cwd(),
  });
  return { path: notesPath, bytes };
}

/** Instruments a module, has `run` run it, and prints what ran. It leaves no files. */
export function runWithCoverage(module: Module, run: () => Promise<void>): Promise<void> {
  assertValid(module);
  return withTemporaryFolder(async (folder) => {
    const atomic = module.functions.some(({ name }) =>
      ["pthread_create", "thrd_create", "CreateThread"].includes(name),
    );
    const options = { format: "gcc", atomic, directory: process.cwd(), notesPath: join(folder, "main.gcno") } as const;
    const { bytes, notesPath, dataPath } = instrumentCoverage(module, options);
    await run();
    if (!existsSync(dataPath))
      reportWarning("There is no coverage to show: the program ended without running its exit handlers.");
    else printCoverage(readCoverage([{ notes: { name: notesPath, bytes }, data: readInput(dataPath) }]), "text");
  });
}

// Coverage on the command line: the gcov pass of `opt`, and `run --coverage`.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Module } from "../build/module.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import type { CoverageFormat } from "../passes/gcov/format.ts";
import { type CoverageOptions, instrumentCoverage } from "../passes/gcov/instrument.ts";
import { mainUnitOf, recordedPaths } from "../passes/gcov/notes-path.ts";
import { baseName, joinPath, normalPath, withExtension } from "../passes/gcov/paths.ts";
import { readNotes } from "../passes/gcov/read-files.ts";
import { withTemporaryFolder } from "../run/cleanup.ts";
import { SourceError, UsageError } from "../support/errors.ts";
import { assertValid } from "../verify/verify.ts";
import { printCoverage } from "./cov.ts";
import { readInput } from "./files.ts";
import type { SideFile } from "./pass-table.ts";
import { CommandLineError, reportWarning } from "./report.ts";

export interface GcovOptions {
  readonly gcovFormat?: CoverageFormat;
  readonly gcovVersion?: string;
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

/** Each gcov accepts only files of its own version. On macOS `gcov` is LLVM's, which names no version of GCC. */
function installedGcovVersion(): string | undefined {
  const { stdout } = spawnSync(process.env.GCOV || "gcov", ["--version"], { encoding: "utf8", timeout: 10_000 });
  return /^\S*gcov\S* \(.*\) ((?:9|\d\d)\.\d)\./.exec(stdout ?? "")?.[1];
}

/** The source files of the notes at `path` that could have given it its name. */
function namesakesIn(path: string): string[] {
  if (!existsSync(path)) return [];
  try {
    const { functions } = readNotes({ name: path, bytes: readFileSync(path) });
    const files = functions.map(({ file }) => normalPath(joinPath(process.cwd(), file)));
    return files.filter((file) => withExtension(baseName(file), "gcno") === baseName(path));
  } catch (error) {
    // Damaged notes describe nothing, and may be replaced.
    if (error instanceof SourceError) return [];
    throw error;
  }
}

/** The place that LLVM's pass gives the notes, unless those of another source file are there. */
function freeNotesPath(module: Module): string | undefined {
  const unit = mainUnitOf(module);
  if (unit === undefined || recordedPaths(module, unit) !== undefined) return undefined;
  const [name, folder] = ["filename", "directory"].map((field) =>
    String((unit.get("file") as MetadataNode).get(field) ?? ""),
  );
  const source = normalPath(joinPath(process.cwd(), joinPath(folder, name)));
  const path = withExtension(baseName(source), "gcno");
  const owners = namesakesIn(path);
  if (owners.length === 0 || owners.includes(source)) return path;
  throw new UsageError(
    `${path} describes ${owners[0]}, so the notes of ${source} cannot go there too. Name another file with --gcov-notes.`,
  );
}

export function gcovPass(module: Module, options: GcovOptions): SideFile {
  if (options.gcovFormat === "gcc" && options.gcovRuntime === "linked") {
    throw new CommandLineError("--gcov-format gcc needs the embedded runtime, since Clang's cannot write it.");
  }
  const { notesPath, bytes } = instrumentCoverage(module, {
    format: options.gcovFormat,
    gcovVersion: options.gcovVersion ?? (options.gcovFormat === "gcc" ? installedGcovVersion() : undefined),
    runtime: options.gcovRuntime,
    atomic: options.gcovAtomic,
    include: patterns(options.gcovInclude),
    exclude: patterns(options.gcovExclude),
    notesPath: options.gcovNotes ?? freeNotesPath(module),
    directory: process.cwd(),
  });
  return { path: notesPath, bytes };
}

/** Instruments a module, has `run` run it, and prints what ran. It leaves no files. */
export function runWithCoverage(module: Module, run: () => Promise<void>): Promise<void> {
  assertValid(module);
  return withTemporaryFolder(async (folder) => {
    const options = { format: "gcc", directory: process.cwd(), notesPath: join(folder, "main.gcno") } as const;
    const { bytes, notesPath, dataPath } = instrumentCoverage(module, options);
    await run();
    if (!existsSync(dataPath))
      reportWarning("There is no coverage to show: the program ended without running its exit handlers.");
    else printCoverage([{ notes: { name: notesPath, bytes }, data: readInput(dataPath) }], "text");
  });
}

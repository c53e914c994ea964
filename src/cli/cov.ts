import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { addUpCoverage, type CoverageInput } from "../passes/gcov/coverage.ts";
import { normalPath, withExtension } from "../passes/gcov/paths.ts";
import { type CoverageReportOptions, formatCoverage } from "../passes/gcov/report.ts";
import { fileError } from "../run/system-error.ts";
import { SourceError } from "../support/errors.ts";
import { decodeText, encodeText } from "../support/text.ts";
import { print, readInput } from "./files.ts";
import { reportWarning } from "./report.ts";

type Format = CoverageReportOptions["format"];

function coverageFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return coverageFilesIn(path);
    return /\.gc(no|da)$/.test(entry.name) ? [path] : [];
  });
}

/** The notes that PATH stands for: those in a folder, or the ones named like a file. */
function findNotes(path: string): string[] {
  let files: string[];
  try {
    files = statSync(path).isDirectory() ? coverageFilesIn(path).sort() : [path];
  } catch (error) {
    throw fileError(path, "read", error);
  }
  if (files.length === 0) throw new SourceError("this folder has no .gcno or .gcda files", { file: path });
  return files.map((file) => resolve(withExtension(file, "gcno")));
}

function readSource(path: string, format: Format): string | undefined {
  try {
    if (statSync(path).isFile()) return decodeText(readFileSync(path));
  } catch {
    // The counts are worth showing without it.
  }
  if (format !== "lcov") reportWarning(`The source file ${JSON.stringify(path)} cannot be read.`);
  return undefined;
}

/** Symbolic links give a file further paths. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : normalPath(path);
}

export function printCoverage(inputs: readonly CoverageInput[], format: Format): void {
  const shown = addUpCoverage(inputs, realPath).map((source) => {
    const path = relative(".", source.path);
    return format === "lcov" || path.startsWith("..") ? source : { ...source, path };
  });
  print(encodeText(formatCoverage(shown, { format, readSource: (path) => readSource(path, format) })));
}

export function covCommand(paths: string[], options: { format: Format }): void {
  const inputs = Array.from(new Set(paths.flatMap(findNotes)), (notesPath) => {
    const [notes, dataPath] = [readInput(notesPath), withExtension(notesPath, "gcda")];
    if (existsSync(dataPath)) return { notes, data: readInput(dataPath) };
    reportWarning(`There is no ${dataPath}, so its code counts as never run.`);
    return { notes };
  });
  printCoverage(inputs, options.format);
}

import { Module } from "../../build/module.ts";
import { describeArgument } from "../../ir/arguments.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { spellName } from "../../ir/spelling.ts";
import { checksumOf } from "../../support/checksum.ts";
import { UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { encodeText } from "../../support/text.ts";
import { findLeavingCalls } from "./calls.ts";
import { COUNTERS_NAME, Counters } from "./counters.ts";
import { buildFlow, isArtificial } from "./flow.ts";
import {
  type CoverageFormat,
  DEFAULT_GCC_VERSION,
  type FunctionNotes,
  formatOf,
  LLVM_VERSION,
  OLDEST_GCC,
  type SourceLine,
  versionWord,
} from "./format.ts";
import { buildGraph, type Graph } from "./graph.ts";
import { type FileFilter, LineTable } from "./lines.ts";
import { defaultNotesPath, mainUnitOf, recordedPaths } from "./notes-path.ts";
import { joinPath, withExtension } from "./paths.ts";
import { guardProcessCalls } from "./runtime.ts";
import { addEmbeddedRuntime } from "./runtime-embedded.ts";
import { addLinkedRuntime } from "./runtime-linked.ts";
import { writeNotes } from "./write-notes.ts";

/** Options of `instrumentCoverage`. */
export interface CoverageOptions {
  /** `"llvm"`, the default, is for `llvm-cov gcov`. `"gcc"` is for `gcov`, `gcovr` and `lcov`. */
  format?: CoverageFormat;
  /** For GCC's format, the version that `gcov --version` prints, such as `"15.2"`. The default is `"12.2"`. */
  gcovVersion?: string;
  /**
   * `"linked"` uses the runtime that `clang --coverage` links, and is the default for LLVM's format. `"embedded"`
   * puts one in the module, which also works on WebAssembly and is the only one for GCC's format.
   */
  runtime?: "linked" | "embedded";
  /** Count with atomic operations, so that threads lose no counts. On by default if the module starts threads. */
  atomic?: boolean;
  /** Count only in source files whose full path matches one of these. */
  include?: readonly RegExp[];
  /** Do not count in source files whose full path matches one of these. */
  exclude?: readonly RegExp[];
  /** The directory that relative paths start from, such as `process.cwd()`. Without one they stay relative. */
  directory?: string;
  /** The path of the .gcno file. By default it is named after the main source file. */
  notesPath?: string;
}

/** The result of `instrumentCoverage`. */
export interface CoverageNotes {
  /** The content of the .gcno file. */
  readonly bytes: Uint8Array;
  /** Where to write it. */
  readonly notesPath: string;
  /** Where the program writes its counts. */
  readonly dataPath: string;
}

const OPTION_KEYS = ["format", "gcovVersion", "runtime", "atomic", "include", "exclude", "directory", "notesPath"];
/** POSIX, C11, Windows, OpenMP, and the `std::thread` of libstdc++. */
const THREAD_STARTERS =
  /^(pthread_create|thrd_create|CreateThread|_beginthread(ex)?|__kmpc_fork_call|_ZNSt6thread15_M_start.*)$/;
const OPT_OUT_ATTRIBUTES = ["noprofile", "skipprofile", "naked"];

function fileFilter({ include = [], exclude = [] }: CoverageOptions): FileFilter {
  for (const patterns of [include, exclude]) {
    if (Array.isArray(patterns) && patterns.every((pattern) => typeof pattern?.exec === "function")) continue;
    throw new UsageError('The options "include" and "exclude" take arrays of regular expressions.');
  }
  const matches = (patterns: readonly RegExp[], path: string) => patterns.some((pattern) => path.search(pattern) >= 0);
  return (path) => (include.length === 0 || matches(include, path)) && !matches(exclude, path);
}

function versionOf({ format, gcovVersion }: CoverageOptions): number {
  if (gcovVersion === undefined) return versionWord(format === "gcc" ? DEFAULT_GCC_VERSION : LLVM_VERSION);
  if (format !== "gcc") throw new UsageError("A version of gcov can be chosen only for GCC's format.");
  if (/^\d\d?(\.\d(\.\d+)?)?$/.test(gcovVersion) && Number.parseInt(gcovVersion, 10) >= OLDEST_GCC) {
    return versionWord(String(gcovVersion));
  }
  throw new UsageError(
    `The version of gcov must be ${OLDEST_GCC} or later, as in "15.2", not ${describeArgument(gcovVersion)}.`,
  );
}

function startsThreads(module: Module): boolean {
  return module.functions.some(({ name }) => THREAD_STARTERS.test(name));
}

function hasSourceLines(fn: IRFunction): boolean {
  return fn.getMetadata("dbg") !== undefined && fn.instructions.some(({ location }) => Boolean(location?.get("line")));
}

function isInstrumented(fn: IRFunction, table: LineTable): boolean {
  if (fn.linkage === "available_externally" || OPT_OUT_ATTRIBUTES.some((name) => fn.attributes.function.has(name)))
    return false;
  return table.fileOf(fn.getMetadata("dbg") as MetadataNode).isWanted;
}

function checkFinished(fn: IRFunction): void {
  const open = fn.blocks.find((block) => block.terminator === undefined);
  if (open !== undefined)
    throw new UsageError(`Coverage needs finished functions, but a block has no terminator (${open.describePlace()}).`);
}

function runsOfOneFile(lines: readonly SourceLine[]): SourceLine[][] {
  const runs: SourceLine[][] = [];
  for (const [index, line] of lines.entries()) {
    if (line.file === lines[index - 1]?.file) runs[runs.length - 1].push(line);
    else runs.push([line]);
  }
  return runs;
}

function describeFunction(fn: IRFunction, index: number, { nodes, arcs }: Graph, table: LineTable): FunctionNotes {
  const subprogram = fn.getMetadata("dbg") as MetadataNode;
  const name = String(subprogram.get("linkageName") ?? (fn.name || subprogram.get("name") || spellName(fn.name)));
  const file = table.fileOf(subprogram).name;
  const own = nodes.flat().filter((line) => line.file === file);
  // gcov cannot place a function on line 0.
  const line = (subprogram.get("line") as number) || (own[0]?.line ?? 1);
  return {
    ident: index + 1,
    checksum: checksumOf(encodeText(`${name}:${line}`)),
    graphChecksum: checksumOf(encodeText(arcs.map(({ from, to, flags }) => `${from} ${to} ${flags}`).join())),
    name,
    artificial: isArtificial(subprogram),
    file,
    line,
    endLine: own.reduce((last, other) => Math.max(last, other.line), line),
    blocks: nodes.map(runsOfOneFile),
    arcs,
  };
}

/**
 * Makes a module count how often its source lines and branches run, and write the counts to a .gcda file when it ends.
 * It returns the .gcno file that maps those counts to the source. The module needs debug info.
 * @example
 * const { bytes, notesPath } = instrumentCoverage(module, { format: "gcc", directory: process.cwd() });
 * writeFileSync(notesPath, bytes);
 */
export function instrumentCoverage(module: Module, options: CoverageOptions = {}): CoverageNotes {
  if (!(module instanceof Module))
    throw new UsageError(`instrumentCoverage takes a Module, not ${describeArgument(module)}.`);
  checkOptions("instrumentCoverage", options, OPTION_KEYS);
  const {
    format = "llvm",
    runtime = format === "gcc" ? "embedded" : "linked",
    directory = "",
    atomic = startsThreads(module),
  } = options;
  checkChoice("coverage format", format, ["llvm", "gcc"]);
  if (checkChoice("coverage runtime", runtime, ["linked", "embedded"]) === "linked" && format === "gcc") {
    throw new UsageError("Clang's runtime cannot write GCC's format. Use the embedded runtime.");
  }
  if (module.getGlobal(COUNTERS_NAME) ?? module.getGlobal("__llvm_gcov_ctr")) {
    throw new UsageError(`The module "${module.name}" is instrumented for coverage already.`);
  }
  const version = versionOf(options);
  const unit = mainUnitOf(module);
  const described = module.functions.filter(hasSourceLines);
  if (unit === undefined || (described.length === 0 && module.functions.some((fn) => !fn.isDeclaration))) {
    throw new UsageError(
      `The module "${module.name}" has no ${unit === undefined ? "debug info" : "source locations"}, and coverage counts by source line. ` +
        "Compile it with -g, or describe its functions and lines with DebugInfo.",
    );
  }

  const table = new LineTable(format, directory, fileFilter(options));
  const chosen = described.filter((fn) => isInstrumented(fn, table));
  chosen.forEach(checkFinished);
  const mayLeave = findLeavingCalls(module);
  const graphs = chosen.map((fn) => buildGraph(buildFlow(fn, table, mayLeave), format));
  const functions = chosen.map((fn, index) => describeFunction(fn, index, graphs[index], table));
  const content = { format: formatOf(version), version, directory, functions };
  const { bytes, stamp } = writeNotes(content);
  const notes = { ...content, stamp };
  const named = options.notesPath ?? defaultNotesPath(table.fileOf(unit), directory);
  const recorded = options.notesPath === undefined ? recordedPaths(module, unit) : undefined;
  const [notesPath, dataPath] = (recorded ?? [named, withExtension(named, "gcda")]).map((path) =>
    joinPath(directory, path),
  );

  const counters = new Counters(
    module,
    graphs.reduce((sum, { counted }) => sum + counted.length, 0),
    atomic,
  );
  for (const { counted } of graphs) counters.countEdges(counted);
  // They now write to memory, whatever was known of them before.
  for (const fn of chosen)
    fn.attributes = { ...fn.attributes, function: fn.attributes.function.without("memory", "speculatable") };
  guardProcessCalls(module);
  (runtime === "linked" ? addLinkedRuntime : addEmbeddedRuntime)({ module, notes, counters, dataPath });
  return { bytes, notesPath, dataPath };
}

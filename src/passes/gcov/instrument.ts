import { Module } from "../../build/module.ts";
import { describeArgument } from "../../ir/arguments.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { spellName } from "../../ir/spelling.ts";
import { UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { encodeText } from "../../support/text.ts";
import { findLeavingCalls } from "./calls.ts";
import { COUNTERS_NAME, Counters } from "./counters.ts";
import { buildFlow, isArtificial } from "./flow.ts";
import type { CoverageFormat, FunctionNotes, SourceLine } from "./format.ts";
import { buildGraph, type Graph } from "./graph.ts";
import { type FileFilter, LineTable } from "./lines.ts";
import { baseName, joinPath, withExtension } from "./paths.ts";
import { guardProcessCalls } from "./runtime.ts";
import { addEmbeddedRuntime } from "./runtime-embedded.ts";
import { addLinkedRuntime } from "./runtime-linked.ts";
import { checksumOf, writeNotes } from "./write-notes.ts";

/** Options of `instrumentCoverage`. */
export interface CoverageOptions {
  /** `"llvm"`, the default, is for `llvm-cov gcov`. `"gcc"` is that of GCC 12, for `gcov`, `gcovr` and `lcov`. */
  format?: CoverageFormat;
  /**
   * `"linked"` uses the runtime that `clang --coverage` links, and is the default for LLVM's format. `"embedded"`
   * puts one in the module, which also works on WebAssembly and is the only one for GCC's format.
   */
  runtime?: "linked" | "embedded";
  /** Count with atomic operations, so that threads lose no counts. */
  atomic?: boolean;
  /** Count only in source files whose full path matches one of these. */
  include?: readonly RegExp[];
  /** Do not count in source files whose full path matches one of these. */
  exclude?: readonly RegExp[];
  /** The directory that relative paths start from, such as `process.cwd()`. Without one they stay relative. */
  directory?: string;
  /** The path of the .gcno file; unless given, the main source file's name with that extension. */
  notesPath?: string;
}

/** What `instrumentCoverage` gives. */
export interface CoverageNotes {
  /** The content of the .gcno file. */
  readonly bytes: Uint8Array;
  /** Where to write it. */
  readonly notesPath: string;
  /** Where the program writes its counts. */
  readonly dataPath: string;
}

const OPTION_KEYS = ["format", "runtime", "atomic", "include", "exclude", "directory", "notesPath"];
const OPT_OUT_ATTRIBUTES = ["noprofile", "skipprofile", "naked"];

function fileFilter({ include = [], exclude = [] }: CoverageOptions): FileFilter {
  for (const patterns of [include, exclude]) {
    if (Array.isArray(patterns) && patterns.every((pattern) => pattern instanceof RegExp)) continue;
    throw new UsageError('The options "include" and "exclude" take arrays of regular expressions.');
  }
  const matches = (patterns: readonly RegExp[], path: string) => patterns.some((pattern) => path.search(pattern) >= 0);
  return (path) => (include.length === 0 || matches(include, path)) && !matches(exclude, path);
}

/** The paths of the notes and the data: as given, as Clang has recorded them in `!llvm.gcov`, or by the unit's name. */
function choosePaths(module: Module, unit: MetadataNode, given: string | undefined): [string, string] {
  if (given !== undefined) return [given, withExtension(given, "gcda")];
  const recorded = module.namedMetadata.get("llvm.gcov")?.find(({ fields }) => fields.at(-1) === unit);
  const [first, second] = recorded?.fields ?? [];
  if (typeof first === "string" && typeof second === "string") return [first, second];
  const source =
    typeof first === "string" ? first : baseName(String((unit.get("file") as MetadataNode).get("filename")));
  return [withExtension(source, "gcno"), withExtension(source, "gcda")];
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
  const name = String(subprogram.get("linkageName") ?? subprogram.get("name") ?? spellName(fn.name));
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
 * It gives the .gcno file that explains those counts. The module needs debug info.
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
    atomic = false,
  } = options;
  checkChoice("coverage format", format, ["llvm", "gcc"]);
  if (checkChoice("coverage runtime", runtime, ["linked", "embedded"]) === "linked" && format === "gcc") {
    throw new UsageError("Clang's runtime cannot write GCC's format. Use the embedded runtime.");
  }
  if (module.getGlobal(COUNTERS_NAME) ?? module.getGlobal("__llvm_gcov_ctr")) {
    throw new UsageError(`The module "${module.name}" is instrumented for coverage already.`);
  }
  const unit = module.namedMetadata.get("llvm.dbg.cu")?.find((candidate) => !candidate.get("dwoId"));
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
  const { bytes, stamp } = writeNotes({ format, directory, functions });
  const notes = { format, stamp, directory, functions };
  const [notesPath, dataPath] = choosePaths(module, unit, options.notesPath).map((path) => joinPath(directory, path));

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

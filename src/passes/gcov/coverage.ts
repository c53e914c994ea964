import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { ARC_FAKE, type CoverageFormat, ENTRY_BLOCK, type FunctionNotes, type SourceLine } from "./format.ts";
import { folderOf, isAbsolute, joinPath, normalPath } from "./paths.ts";
import { type CoverageFile, readCounts, readNotes } from "./read-files.ts";
import { countLine, solveArcs, total } from "./solve.ts";

/** The files of one instrumented module. */
export interface CoverageInput {
  /** The .gcno file. */
  readonly notes: CoverageFile;
  /** The .gcda file. Without one, all counts are zero. */
  readonly data?: CoverageFile;
}

/** How often a line with code ran. */
export interface LineCoverage {
  /** Counted from 1. */
  readonly line: number;
  /** How often it ran. */
  readonly count: number;
  /** How often each outgoing edge of its branches was taken. */
  readonly branches: readonly number[];
}

/** How often a function was called. */
export interface FunctionCoverage {
  /** Its symbol. */
  readonly name: string;
  /** The line that it starts on. */
  readonly line: number;
  /** How often it was called. */
  readonly count: number;
}

/** What ran in one source file. */
export interface SourceCoverage {
  /** Its path, which is absolute if the .gcno file records its directory. */
  readonly path: string;
  /** The lines that have code, in order. */
  readonly lines: readonly LineCoverage[];
  /** Its functions, in order. */
  readonly functions: readonly FunctionCoverage[];
}

interface LineTally {
  count: number;
  /** By function, so that the copies of one function in several modules add up. */
  readonly branches: Map<string, number[]>;
}

interface SourceTally {
  readonly path: string;
  readonly lines: Map<number, LineTally>;
  readonly functions: Map<string, { name: string; line: number; count: number }>;
}

/** How one function lists one line. */
interface Listing extends SourceLine {
  /** The blocks by whose arcs it is counted. */
  readonly blocks: number[];
  /** For want of those, the sum of the counts of the blocks that mention it. */
  mentions: number;
  readonly branches: number[];
}

function entryOf<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** llvm-cov follows the flow into every line of a block. GCC's gcov does so only for the highest of each file. */
function measureFunction(fn: FunctionNotes, counters: readonly number[], format: CoverageFormat) {
  const solved = solveArcs(fn, counters);
  const listings = new Map<string, Listing>();
  const listingOf = ({ file, line }: SourceLine): Listing =>
    entryOf(listings, `${line}:${file}`, () => ({ file, line, blocks: [], mentions: 0, branches: [] }));

  for (const [block, runs] of fn.blocks.entries()) {
    const { incoming, outgoing } = solved[block];
    let last: SourceLine | undefined;
    for (const run of runs) {
      last = format === "gcc" ? run.reduce((a, b) => (b.line > a.line ? b : a)) : run[run.length - 1];
      for (const line of run) {
        const listing = listingOf(line);
        listing.mentions += total(incoming);
        if (format === "llvm" || (line === last && block < fn.blocks.length - 1)) listing.blocks.push(block);
      }
    }
    const ways = outgoing.filter(({ flags }) => (flags & ARC_FAKE) === 0);
    if (last !== undefined && ways.length > 1) for (const { count } of ways) listingOf(last).branches.push(count);
  }
  const lines = Array.from(listings.values(), (listing) => ({
    ...listing,
    count: listing.blocks.length > 0 ? countLine(solved, listing.blocks) : listing.mentions,
  }));
  return { calls: total(solved[ENTRY_BLOCK].outgoing), lines };
}

function checkInput(input: CoverageInput): void {
  checkOptions("An input of readCoverage", input, ["notes", "data"]);
  if (ArrayBuffer.isView(input?.notes?.bytes) && (input.data === undefined || ArrayBuffer.isView(input.data.bytes)))
    return;
  throw new UsageError("readCoverage takes a list of { notes, data }, each of which is { name, bytes }.");
}

/**
 * Reads .gcno and .gcda files from irsmith, Clang or GCC, and adds up the counts of each source file. Stale or
 * truncated data throws a `SourceError` that names the file.
 * @example
 * const read = (name: string) => ({ name, bytes: readFileSync(name) });
 * const sources = readCoverage([{ notes: read("main.gcno"), data: read("main.gcda") }]);
 */
export function readCoverage(inputs: readonly CoverageInput[]): SourceCoverage[] {
  return addUpCoverage(inputs, normalPath);
}

/** `identify` gives the same text for all the paths that lead to one file. */
export function addUpCoverage(inputs: readonly CoverageInput[], identify: (path: string) => string): SourceCoverage[] {
  const sources = new Map<string, SourceTally>();
  const identities = new Map<string, string>();
  for (const input of [inputs].flat()) {
    checkInput(input);
    const { name } = input.notes;
    const notes = readNotes(input.notes);
    const counters = input.data && readCounts(input.data, notes, name);
    // LLVM's notes name no directory, and lie in the one where it ran.
    const directory = isAbsolute(notes.directory) ? notes.directory : folderOf(name);
    const sourceOf = (file: string): SourceTally => {
      const path = joinPath(directory, file);
      const identity = entryOf(identities, path, () => identify(path));
      const shown = () => (identify(normalPath(path)) === identity ? normalPath(path) : identity);
      return entryOf(sources, identity, () => ({ path: shown(), lines: new Map(), functions: new Map() }));
    };

    for (const fn of notes.functions) {
      // As gcov does; llvm-cov shows the lines of such functions.
      if (fn.artificial && notes.format === "gcc") continue;
      const { calls, lines } = measureFunction(fn, counters?.get(fn) ?? [], notes.format);
      const key = `${fn.line}:${fn.name}`;
      if (!fn.artificial)
        entryOf(sourceOf(fn.file).functions, key, () => ({ name: fn.name, line: fn.line, count: 0 })).count += calls;
      for (const { file, line, count, branches } of lines) {
        const tally = entryOf(sourceOf(file).lines, line, (): LineTally => ({ count: 0, branches: new Map() }));
        tally.count += count;
        const sums = entryOf(tally.branches, `${key}:${branches.length}`, (): number[] => []);
        for (const [index, taken] of branches.entries()) sums[index] = (sums[index] ?? 0) + taken;
      }
    }
  }
  return Array.from(sources.values(), summarise).sort((a, b) => (a.path < b.path ? -1 : 1));
}

function summarise({ path, lines, functions }: SourceTally): SourceCoverage {
  const byLine = (a: { line: number }, b: { line: number }): number => a.line - b.line;
  const counted = Array.from(lines, ([line, { count, branches }]) => ({
    line,
    count,
    branches: [...branches.values()].flat(),
  }));
  return { path, lines: counted.sort(byLine), functions: [...functions.values()].sort(byLine) };
}

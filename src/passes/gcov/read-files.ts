// Reads .gcno and .gcda files from irsmith, Clang, and GCC 9 and later.

import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import {
  type Arc,
  type CoverageFormat,
  DATA_MAGIC,
  type FunctionNotes,
  formatOf,
  isCounted,
  LENGTH_UNITS,
  NOTES_MAGIC,
  type Notes,
  OLDEST_GCC,
  type SourceLine,
  TAG_ARCS,
  TAG_BLOCKS,
  TAG_COUNTERS,
  TAG_FUNCTION,
  TAG_LINES,
} from "./format.ts";

/** A file's content, and the name to give in errors. */
export interface CoverageFile {
  /** Its path. */
  readonly name: string;
  /** Its content. */
  readonly bytes: Uint8Array;
}

class RecordReader {
  readonly format: CoverageFormat;
  readonly version: number;
  readonly stamp: number;
  /** Whether the records ended with the mark for it, and not just with the file. */
  hasEndMark = false;
  private readonly file: CoverageFile;
  private readonly view: DataView;
  private readonly isLittleEndian: boolean;
  private offset = 0;
  private limit: number;

  constructor(file: CoverageFile, magic: number, extension: string) {
    const { bytes } = file;
    this.file = file;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.limit = bytes.length;
    this.isLittleEndian = bytes[0] === (magic & 0xff);
    if (this.word() !== magic) this.fail(`this is not a ${extension} file`, 0);
    // Such as "B22*": a letter for the tens of GCC's major version, and a digit for the units.
    const version = this.word();
    const spelled = String.fromCharCode(...[24, 16, 8, 0].map((shift) => (version >>> shift) & 0xff));
    const major = /^[A-Z]\d\d/.test(spelled) ? (spelled.charCodeAt(0) - 65) * 10 + Number(spelled[1]) : 0;
    if (major < OLDEST_GCC)
      this.fail(
        `the version ${JSON.stringify(spelled)} is not supported: only GCC ${OLDEST_GCC}'s and later ones are`,
        4,
      );
    this.version = version;
    this.format = formatOf(version);
    this.stamp = this.word();
    if (this.format === "gcc") this.word();
  }

  fail(reason: string, byteOffset = this.offset): never {
    throw new SourceError(reason, { file: this.file.name, byteOffset });
  }

  cutOff(): never {
    return this.fail("the file is cut off", this.file.bytes.length);
  }

  get remaining(): number {
    return this.limit - this.offset;
  }

  private take(size: number): number {
    if (size > this.remaining) {
      if (this.limit === this.file.bytes.length) this.cutOff();
      this.fail("the file is damaged: a record is too short for its content");
    }
    this.offset += size;
    return this.offset - size;
  }

  word(): number {
    return this.view.getUint32(this.take(4), this.isLittleEndian);
  }

  count(): number {
    return this.word() + (this.word() | 0) * 2 ** 32;
  }

  string(): string {
    const start = this.take(this.word() * LENGTH_UNITS[this.format]);
    const padded = this.file.bytes.subarray(start, this.offset);
    const end = padded.indexOf(0);
    return decodeText(padded, 0, end < 0 ? padded.length : end);
  }

  /** Calls `visit` within each record, with its size in bytes. GCC gives a negative size to counters that are all 0. */
  records(visit: (tag: number, size: number) => void): void {
    while (this.remaining > 0) {
      const tag = this.word();
      if (tag === 0) {
        this.hasEndMark = true;
        return;
      }
      const size = (this.word() | 0) * LENGTH_UNITS[this.format];
      const start = this.take(Math.max(0, size));
      [this.offset, this.limit] = [start, this.offset];
      visit(tag, size);
      [this.offset, this.limit] = [this.limit, this.file.bytes.length];
    }
  }
}

type OpenFunction = FunctionNotes & { blocks: SourceLine[][][]; arcs: Arc[] };

function readFunctionHeader(input: RecordReader): OpenFunction {
  const [ident, checksum, graphChecksum] = [input.word(), input.word(), input.word()];
  const [name, artificial, file] = [input.string(), input.word() !== 0, input.string()];
  const [line, , endLine] = [input.word(), input.word(), input.word()];
  return { ident, checksum, graphChecksum, name, artificial, file, line, endLine, blocks: [], arcs: [] };
}

function readBlockNumber(input: RecordReader, fn: OpenFunction): number {
  const block = input.word();
  return block < fn.blocks.length ? block : input.fail(`the file is damaged: ${fn.name} has no block ${block}`);
}

function readLines(input: RecordReader, fn: OpenFunction): void {
  const runs = fn.blocks[readBlockNumber(input, fn)];
  for (let file = fn.file, run: SourceLine[] = []; file !== ""; ) {
    const line = input.word();
    if (line === 0) [file, run] = [input.string(), []];
    else if (run.push({ file, line }) === 1) runs.push(run);
  }
}

export function readNotes(file: CoverageFile): Notes {
  const input: RecordReader = new RecordReader(file, NOTES_MAGIC, ".gcno");
  const directory = input.string();
  input.word();
  const functions: OpenFunction[] = [];
  let blockCount = 0;
  input.records((tag) => {
    const fn = functions.at(-1);
    if (tag === TAG_FUNCTION) functions.push(readFunctionHeader(input));
    else if (fn === undefined) input.fail("the file is damaged: a record comes before any function");
    else if (tag === TAG_BLOCKS) {
      const length = input.word();
      blockCount += length;
      // Each block takes room in the file, for the arc that leads to it.
      if (blockCount > file.bytes.length)
        input.fail(`the file is cut off or damaged: ${fn.name} cannot have ${length} blocks`);
      fn.blocks = Array.from({ length }, () => []);
    } else if (tag === TAG_ARCS) {
      const from = readBlockNumber(input, fn);
      while (input.remaining > 0) fn.arcs.push({ from, to: readBlockNumber(input, fn), flags: input.word() });
    } else if (tag === TAG_LINES) readLines(input, fn);
  });
  // LLVM names no directory, and ends its notes with a mark. GCC has no such mark.
  const lacksMark = input.format === "llvm" && directory === "." && !input.hasEndMark;
  if (lacksMark || functions.some(({ blocks, arcs }) => blocks.length < 2 || arcs.length === 0)) input.cutOff();
  return { format: input.format, version: input.version, stamp: input.stamp, directory, functions };
}

/** The counters of each function that has any. */
export function readCounts(file: CoverageFile, notes: Notes, notesName: string): Map<FunctionNotes, number[]> {
  const input: RecordReader = new RecordReader(file, DATA_MAGIC, ".gcda");
  const stale = (): never => {
    const reason = `these counts are not from the code that ${notesName} describes. Remove this file, and run the program again`;
    throw new SourceError(reason, { file: file.name });
  };
  if (input.stamp !== notes.stamp || input.format !== notes.format) stale();
  const functions = new Map(notes.functions.map((fn) => [fn.ident, fn]));
  const counters = new Map<FunctionNotes, number[]>();
  let current: FunctionNotes | undefined;
  input.records((tag, size) => {
    // GCC leaves an empty record for a function that the linker took from another unit.
    if (tag === TAG_FUNCTION && size > 0) {
      current = functions.get(input.word());
      if (current === undefined) {
        const reason = `the file is cut off or stale: it lacks a function that ${file.name} has counts for`;
        throw new SourceError(reason, { file: notesName });
      }
      if (input.word() !== current.checksum || input.word() !== current.graphChecksum) stale();
    } else if (tag === TAG_COUNTERS) {
      const length = current?.arcs.filter(isCounted).length;
      if (current === undefined || length !== Math.abs(size) / 8) return stale();
      counters.set(
        current,
        Array.from({ length }, () => (size < 0 ? 0 : input.count())),
      );
    }
  });
  if (!input.hasEndMark) input.cutOff();
  return counters;
}

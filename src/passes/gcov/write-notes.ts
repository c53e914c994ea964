import { checksumOf } from "../../support/checksum.ts";
import { encodeText } from "../../support/text.ts";
import {
  type Arc,
  type CoverageFormat,
  type FunctionNotes,
  LENGTH_UNITS,
  NOTES_MAGIC,
  type Notes,
  TAG_ARCS,
  TAG_BLOCKS,
  TAG_FUNCTION,
  TAG_LINES,
} from "./format.ts";

const STAMP_OFFSET = 8;

/** Readers tell the byte order from the magic number, so notes are little-endian for every target. */
class RecordWriter {
  private readonly unit: number;
  private readonly encoded = new Map<string, Uint8Array>();
  private bytes = new Uint8Array(1 << 12);
  private view = new DataView(this.bytes.buffer);
  private length = 0;

  constructor(format: CoverageFormat) {
    this.unit = LENGTH_UNITS[format];
  }

  private reserve(size: number): number {
    const start = this.length;
    this.length += size;
    if (this.length > this.bytes.length) {
      const larger = new Uint8Array(this.length * 2);
      larger.set(this.bytes);
      this.bytes = larger;
      this.view = new DataView(larger.buffer);
    }
    return start;
  }

  words(...words: readonly number[]): void {
    for (const word of words) {
      const start = this.reserve(4);
      this.view.setUint32(start, word, true);
    }
  }

  string(text: string): void {
    const bytes = this.encoded.get(text) ?? encodeText(text);
    this.encoded.set(text, bytes);
    const units = Math.ceil((bytes.length + 1) / this.unit);
    this.words(units);
    const start = this.reserve(units * this.unit);
    this.bytes.set(bytes, start);
  }

  record(tag: number, fill: () => void): void {
    this.words(tag, 0);
    const start = this.length;
    fill();
    this.view.setUint32(start - 4, (this.length - start) / this.unit, true);
  }

  finish(): Uint8Array {
    return this.bytes.slice(0, this.length);
  }
}

function writeArcs(out: RecordWriter, arcs: readonly Arc[]): void {
  for (let index = 0; index < arcs.length; ) {
    const { from } = arcs[index];
    out.record(TAG_ARCS, () => {
      out.words(from);
      for (; arcs[index]?.from === from; index++) out.words(arcs[index].to, arcs[index].flags);
    });
  }
}

function writeFunction(out: RecordWriter, fn: FunctionNotes): void {
  out.record(TAG_FUNCTION, () => {
    out.words(fn.ident, fn.checksum, fn.graphChecksum);
    out.string(fn.name);
    out.words(Number(fn.artificial));
    out.string(fn.file);
    out.words(fn.line, 0, fn.endLine, 0);
  });
  out.record(TAG_BLOCKS, () => out.words(fn.blocks.length));
  writeArcs(out, fn.arcs);
  for (const [block, runs] of fn.blocks.entries()) {
    if (runs.length === 0) continue;
    out.record(TAG_LINES, () => {
      out.words(block);
      for (const run of runs) {
        out.words(0);
        out.string(run[0].file);
        for (const { line } of run) out.words(line);
      }
      out.words(0, 0);
    });
  }
}

/** The bytes of a .gcno file. Its stamp is their checksum, so that the same code always gets the same one. */
export function writeNotes({ format, version, directory, functions }: Omit<Notes, "stamp">): {
  bytes: Uint8Array;
  stamp: number;
} {
  const out = new RecordWriter(format);
  out.words(NOTES_MAGIC, version, 0);
  if (format === "gcc") out.words(0);
  out.string(directory || ".");
  // Says that gcov should not mark lines of which only some nodes ran: several nodes stand for one block here.
  out.words(0);
  for (const fn of functions) writeFunction(out, fn);
  if (format === "llvm") out.words(0, 0);
  const bytes = out.finish();
  const stamp = checksumOf(bytes);
  new DataView(bytes.buffer).setUint32(STAMP_OFFSET, stamp, true);
  return { bytes, stamp };
}

import type { SourcePosition } from "../../support/errors.ts";

const NEWLINE = 0x0a;
/** No more of a line than this is decoded on either side of a position. */
const EXCERPT_REACH = 1 << 16;
const decoder = new TextDecoder();

/** The position of a byte whose line is known. */
function positionInLine(
  file: string,
  bytes: Uint8Array,
  line: number,
  lineStart: number,
  offset: number,
): SourcePosition {
  if (offset - lineStart > EXCERPT_REACH) return { file, line, column: offset - lineStart + 1 };
  const rest = bytes.subarray(offset, offset + EXCERPT_REACH);
  const restLength = rest.indexOf(NEWLINE);
  const before = decoder.decode(bytes.subarray(lineStart, offset));
  const after = decoder.decode(restLength < 0 ? rest : rest.subarray(0, restLength));
  return { file, line, column: before.length + 1, lineText: (before + after).replace(/\r$/, "") };
}

/** The line and column of a byte, found by counting the lines before it. */
export function positionAt(file: string, bytes: Uint8Array, offset: number): SourcePosition {
  let line = 1;
  let lineStart = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0 && at < offset; at = bytes.indexOf(NEWLINE, at + 1)) {
    line++;
    lineStart = at + 1;
  }
  return positionInLine(file, bytes, line, lineStart, offset);
}

/**
 * Where the parts of a parsed module stand in its text: globals, functions, arguments, blocks, instructions, debug
 * records, named structs, comdats and metadata nodes. Recording is two pushes; the indexes are built on first need.
 */
export class SourcePositions {
  readonly file: string;
  private readonly bytes: Uint8Array;
  private readonly subjects: object[] = [];
  private readonly offsets: number[] = [];
  private readonly offsetOf = new Map<object, number>();
  private lineStarts: number[] | undefined;

  constructor(file: string, bytes: Uint8Array) {
    this.file = file;
    this.bytes = bytes;
  }

  record(subject: object, offset: number): void {
    this.subjects.push(subject);
    this.offsets.push(offset);
  }

  /** Gives something that an upgrade made the position of what it replaces. */
  inherit(subject: object, original: object): void {
    const offset = this.find(original);
    if (offset !== undefined) this.record(subject, offset);
  }

  /** Where something is defined, with the text of its line; undefined for what the text does not define. */
  positionOf(subject: object): SourcePosition | undefined {
    const offset = this.find(subject);
    if (offset === undefined) return undefined;
    const line = this.lineAt(offset);
    return positionInLine(this.file, this.bytes, line, this.findLineStarts()[line - 1], offset);
  }

  private find(subject: object): number | undefined {
    const { subjects, offsets, offsetOf } = this;
    for (let index = 0; index < subjects.length; index++) offsetOf.set(subjects[index], offsets[index]);
    subjects.length = 0;
    offsets.length = 0;
    return offsetOf.get(subject);
  }

  private findLineStarts(): number[] {
    if (this.lineStarts !== undefined) return this.lineStarts;
    const { bytes } = this;
    this.lineStarts = [0];
    for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) this.lineStarts.push(at + 1);
    return this.lineStarts;
  }

  private lineAt(offset: number): number {
    const starts = this.findLineStarts();
    let low = 0;
    let high = starts.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

type Positions = Pick<SourcePositions, "positionOf">;

/** The positions of a module that was read from several texts. */
export class PositionList {
  private readonly texts: Positions[] = [];

  /** Adds a text's positions to those that a module has. */
  static of(earlier: Positions | undefined, added: Positions): PositionList {
    const list = earlier instanceof PositionList ? earlier : new PositionList();
    if (earlier !== undefined && earlier !== list) list.texts.push(earlier);
    list.texts.push(added);
    return list;
  }

  positionOf(subject: object): SourcePosition | undefined {
    // The latest first, since it can have defined what an earlier one declared.
    return this.texts.findLast((text) => text.positionOf(subject) !== undefined)?.positionOf(subject);
  }
}

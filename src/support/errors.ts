import { printableLine } from "./printable.ts";

/** The base of every error that irsmith throws on purpose. Its message can be shown to a user as it is. */
export class IrsmithError extends Error {
  override name = "IrsmithError";
}

/** Incorrect use of the API, such as operands of different types. The incorrect call itself throws it. */
export class UsageError extends IrsmithError {
  override name = "UsageError";
}

/** Valid input that irsmith does not support. The message names the feature. */
export class UnsupportedError extends IrsmithError {
  override name = "UnsupportedError";
}

/** A place in an input file. Lines and columns count from 1; binary files have a byte offset instead. */
export interface SourcePosition {
  /** The file's name. */
  readonly file: string;
  /** The line. */
  readonly line?: number;
  /** The column. */
  readonly column?: number;
  /** The text of the line, to show above a caret. */
  readonly lineText?: string;
  /** The offset in a binary file. */
  readonly byteOffset?: number;
}

/** An error in an input file. The message reads `FILE:LINE:COLUMN: error: reason`, then the line and a caret. */
export class SourceError extends IrsmithError {
  override name = "SourceError";
  /** What is wrong, without the position. */
  readonly reason: string;
  /** Where it is wrong. */
  readonly position: SourcePosition;

  constructor(reason: string, position: SourcePosition) {
    super(formatAt(position, "error", reason));
    this.reason = reason;
    this.position = position;
  }
}

const EXCERPT_WIDTH = 160;

/** Formats a message as compilers do, with the line and a caret where they are known. */
export function formatAt(position: SourcePosition, severity: "error" | "warning" | "note", reason: string): string {
  const { file, line, column, lineText, byteOffset } = position;
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  const offset = line === undefined && byteOffset !== undefined ? ` (at byte ${byteOffset})` : "";
  const heading = `${place}: ${severity}: ${reason}${offset}`;
  if (lineText === undefined) return heading;

  const caret = (column ?? 1) - 1;
  const start = lineText.length > EXCERPT_WIDTH ? Math.max(0, caret - EXCERPT_WIDTH / 2) : 0;
  // Control characters from a file must not reach the terminal.
  const excerpt = printableLine(lineText.slice(start, start + EXCERPT_WIDTH));
  const indent = excerpt.slice(0, caret - start).replace(/[^\t]/g, " ");
  return `${heading}\n${excerpt}\n${indent}^`;
}

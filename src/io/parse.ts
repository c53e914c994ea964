import { isBitcode } from "../bitcode/magic.ts";
import { readBitcode } from "../bitcode/read/module.ts";
import { Module } from "../build/module.ts";
import { describeArgument } from "../ir/arguments.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { encodeText } from "../support/text.ts";
import { parseText } from "../text/parse/module.ts";
import { SourcePositions } from "../text/parse/source-positions.ts";

/** Options of {@link parseModule}. */
export interface ParseOptions {
  /** The name to show in errors, which the module also takes as its own. Defaults to `<input>`. */
  file?: string;
  /**
   * Keeps the source text and positions, so that `verify` reports the line of each error. By default it is on for text
   * of up to 4 MiB. Bitcode has no lines.
   */
  positions?: boolean;
}

/** The size up to which keeping positions costs too little to notice. */
const POSITIONS_BY_DEFAULT = 4 << 20;

export function keepsPositions(bytes: Uint8Array, options: ParseOptions): boolean {
  return options.positions ?? bytes.length <= POSITIONS_BY_DEFAULT;
}

export function bytesOf(operation: string, input: string | Uint8Array): Uint8Array {
  if (typeof input === "string") return encodeText(input);
  if (!(input instanceof Uint8Array)) {
    throw new UsageError(`${operation} takes a string or a Uint8Array, not ${describeArgument(input)}.`);
  }
  // A plain view, since code that has seen both a Buffer and a Uint8Array runs slower on each.
  return new Uint8Array(input.buffer, input.byteOffset, input.length);
}

/**
 * Reads LLVM's text or bitcode (detected from the content) into a module that can be edited like a built one. Invalid
 * input throws a `SourceError` with the position. The module is not verified.
 * @example
 * const module = parseModule("define i32 @one() {\n  ret i32 1\n}");
 * const runtime = parseModule(readFileSync("runtime.bc"), { file: "runtime.bc" });
 */
export function parseModule(input: string | Uint8Array, options: ParseOptions = {}): Module {
  checkOptions("parseModule", options, ["file", "positions"]);
  const bytes = bytesOf("parseModule", input);
  const file = options.file ?? "<input>";
  const module = new Module(file);
  module.sourceFilename = undefined;
  if (isBitcode(bytes)) {
    readBitcode(module, bytes, file);
    return module;
  }
  const positions = keepsPositions(bytes, options) ? new SourcePositions(file, bytes) : undefined;
  parseText(module, bytes, file, positions);
  module.positions = positions;
  return module;
}

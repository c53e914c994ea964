// Reads the C file of `irsmith abi` or `irsmith cc`, with a preprocessor only if it needs one.

import { statSync } from "node:fs";
import type { CHeader } from "../c/header.ts";
import { parseC } from "../c/parse/index.ts";
import { NeedsPreprocessing } from "../c/parse/source.ts";
import { lineOf, readText } from "../run/preprocess/diagnostics.ts";
import type { PreprocessOptions } from "../run/preprocess.ts";
import { preprocess } from "../run/preprocess.ts";
import { SourceError } from "../support/errors.ts";
import { decodeText } from "../support/text.ts";
import type { Input } from "./files.ts";

const TOKEN = /\/\*.*?(?:\*\/|$)|\/\/.*|[\w$]+|\S/g;

/**
 * Gives `read` a C file as it is. If it includes other files, `read` is called again with the preprocessed text, in
 * which the `-D` macros have been defined already.
 */
export async function readC<T>(
  input: Input,
  options: PreprocessOptions,
  read: (text: string | Uint8Array, defines?: readonly string[]) => T,
): Promise<T> {
  // A folder to search may have its own <stdint.h>, which must win over ours.
  const mayOverrideHeaders = !!options.includeDirs?.length && /^\s*#\s*include/m.test(decodeText(input.bytes));
  if (!mayOverrideHeaders) {
    try {
      return read(input.bytes, options.defines);
    } catch (error) {
      if (!(error instanceof NeedsPreprocessing)) throw error;
    }
  }
  // A pipe cannot be read a second time.
  const isFile = statSync(input.name, { throwIfNoEntry: false })?.isFile();
  const text = await preprocess(isFile ? { path: input.name } : input.bytes, { ...options, file: input.name });
  try {
    return read(text);
  } catch (error) {
    throw error instanceof SourceError ? asWritten(error, input) : error;
  }
}

export function readHeader(input: Input, options: PreprocessOptions): Promise<CHeader> {
  const { target, standard } = options;
  return readC(input, options, (text, defines) => parseC(text, { target, file: input.name, standard, defines }));
}

/** An error in preprocessed text, with the line and column that the user wrote. */
function asWritten(error: SourceError, input: Input): SourceError {
  const { file, line, column, lineText } = error.position;
  if (line === undefined || column === undefined || lineText === undefined) return error;
  const written = lineOf((file === input.name ? decodeText(input.bytes) : readText(file)) ?? "", line);
  if (!written) return error;

  // The lines agree from each end up to a macro. An error between the two came out of one.
  const tokensOf = (text: string) => [...text.matchAll(TOKEN)].filter(([token]) => !/^\/[/*]/.test(token));
  const [seen, original] = [tokensOf(lineText), tokensOf(written)];
  const at = seen.filter((token) => token.index < column - 1).length;
  const shift = original.length - seen.length;
  const agreesAfter = seen.slice(at).every(([token], index) => token === original[at + index + shift]?.[0]);
  const firstChange = seen.slice(0, at).findIndex(([token], index) => token !== original[index]?.[0]);
  const token = original[firstChange < 0 ? at : agreesAfter ? at + shift : firstChange];
  return new SourceError(error.reason, { file, line, column: (token?.index ?? written.length) + 1, lineText: written });
}

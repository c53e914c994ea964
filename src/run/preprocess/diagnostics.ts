// Turns what Clang's preprocessor said into an error at a place in the user's file.
import { readFileSync, statSync } from "node:fs";
import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import type { ToolError } from "../errors.ts";
import type { Request } from "./request.ts";

const DIAGNOSTIC = /^(.+?):(\d+):(\d+): (?:fatal )?error: (.*)$/m;

export function diagnosticError(failure: ToolError, request: Request, isForeign: boolean): Error {
  const match = DIAGNOSTIC.exec(failure.output);
  if (!match) return failure;
  const [, file, line, column, said] = match;
  let reason = said;
  if (said.endsWith("file not found")) {
    const install = isForeign ? `, or install the C library's headers for ${request.target.name}` : "";
    reason += `. Name its folder with -I (includeDirs)${install}`;
  }
  const text = file === request.file && request.text !== undefined ? request.text : readText(file);
  const lineText = text === undefined ? undefined : lineOf(text, Number(line));
  return new SourceError(reason, { file, line: Number(line), column: Number(column), lineText });
}

/** A file's text, or nothing if it cannot be read. Line markers may name anything, such as a device that never ends. */
export function readText(file: string): string | undefined {
  try {
    return statSync(file).isFile() ? decodeText(readFileSync(file)) : undefined;
  } catch {
    return undefined;
  }
}

/** A line of a text, counting from 1. */
export function lineOf(text: string, line: number): string | undefined {
  return text.replace(/^\ufeff/, "").split(/\r\n?|\n/, line)[line - 1];
}

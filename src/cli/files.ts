// Input and output for every command. It is synchronous, so a printer can stream through one reused buffer.
import { readFileSync, readSync } from "node:fs";
import type { Content } from "../run/compiler.ts";
import { whenReady, writeContent, writeWholeFile } from "../run/output-file.ts";
import { errorCode, fileError } from "../run/system-error.ts";

const STDIN = 0;
const STDOUT = 1;
const CHUNK_SIZE = 1 << 16;

export interface Input {
  /** The name to show in messages: the path, or `<stdin>`. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

/** Reads FILE, or standard input for `-`. */
export function readInput(file: string): Input {
  const name = file === "-" ? "<stdin>" : file;
  try {
    const buffer = file === "-" ? readStandardInput() : readFileSync(file);
    return { name, bytes: new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length) };
  } catch (error) {
    throw fileError(name, "read", error);
  }
}

function readStandardInput(): Buffer {
  const chunks: Buffer[] = [];
  const chunk = Buffer.allocUnsafe(CHUNK_SIZE);
  for (;;) {
    const length = whenReady(() => readSync(STDIN, chunk));
    if (length === 0) return Buffer.concat(chunks);
    chunks.push(Buffer.from(chunk.subarray(0, length)));
  }
}

/** Writes OUT whole or not at all. With no OUT, or with `-`, the content goes to standard output. */
export function writeOutput(out: string | undefined, content: Content): void {
  if (out === undefined || out === "-") print(content);
  else writeWholeFile(out, content);
}

/** Writes to standard output, adding no newline. Ends the process quietly once a reader such as `head` has left. */
export function print(content: Content): void {
  try {
    writeContent(STDOUT, content);
  } catch (error) {
    if (errorCode(error) === "EPIPE") process.exit();
    throw fileError("<stdout>", "write", error);
  }
}

// Input and output for every command. It is synchronous, so a printer can stream through one reused buffer.
import { readFileSync, readSync } from "node:fs";
import type { Content } from "../run/compiler.ts";
import { checkOutput, writeContent, writeWholeFile } from "../run/output-file.ts";
import { errorCode, fileError } from "../run/system-error.ts";
import { whenReady } from "../run/when-ready.ts";
import { prepareForInput } from "./large-input.ts";

export const STDIN = 0;
const STDOUT = 1;
const CHUNK_SIZE = 1 << 16;

/** The paths and descriptors that this command has read. */
const inputsRead: (string | number)[] = [];

export interface Input {
  /** The name to show in messages: the path, or `<stdin>`. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

/** Reads FILE, or standard input for `-`. */
export function readInput(file: string): Input {
  const name = file === "-" ? "<stdin>" : file;
  const isFirst = inputsRead.push(file === "-" ? STDIN : file) === 1;
  const bytes = readBytes(file, name);
  if (isFirst) prepareForInput(file, bytes);
  return { name, bytes };
}

function readBytes(file: string, name: string): Uint8Array {
  try {
    const buffer = file === "-" ? readStandardInput() : readFileSync(file);
    return new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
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

/** Refuses an OUT that cannot be written, or that is one of the files read so far, apart from `replaceable` ones. */
export function checkOut(out: string, replaceable: (input: string | number) => boolean = () => false): void {
  checkOutput(
    out,
    inputsRead.filter((input) => !replaceable(input)),
  );
}

/** Writes OUT whole or not at all. With no OUT, or with `-`, the content goes to standard output. */
export function writeOutput(
  out: string | undefined,
  content: Content,
  replaceable?: (input: string | number) => boolean,
): void {
  if (out === undefined || out === "-") {
    print(content);
    return;
  }
  checkOut(out, replaceable);
  writeWholeFile(out, content);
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

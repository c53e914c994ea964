import { chmodSync, closeSync, openSync, realpathSync, renameSync, rmSync, statSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Content } from "./compiler.ts";
import { errorCode, fileError } from "./system-error.ts";

/** Repeats a read or write while the descriptor, which another process left in non-blocking mode, is not ready. */
export function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Writes all of `content` to an open file. */
export function writeContent(descriptor: number, content: Content): void {
  const sink = (bytes: Uint8Array) => {
    let written = 0;
    while (written < bytes.length) written += whenReady(() => writeSync(descriptor, bytes, written));
  };
  if (typeof content === "function") content(sink);
  else sink(typeof content === "string" ? Buffer.from(content) : content);
}

/** Creates or truncates a file and fills it. */
export function writeInPlace(path: string, content: Content, mode?: number): void {
  const descriptor = openSync(path, "w", mode);
  try {
    writeContent(descriptor, content);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes a file whole or not at all, by renaming a finished neighbour over it. A file that exists keeps its mode. */
export function writeWholeFile(path: string, content: Content, options: { executable?: boolean } = {}): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // Renaming would replace a device or a pipe, such as /dev/null.
    if (existing && !existing.isFile()) {
      writeInPlace(path, content);
      return;
    }

    const destination = existing ? realpathSync(path) : path;
    const draft = join(dirname(destination), `.irsmith-${process.pid}-${Math.random().toString(36).slice(2)}`);
    try {
      writeInPlace(draft, content, options.executable ? 0o777 : 0o666);
      if (existing && !options.executable) chmodSync(draft, existing.mode);
      renameSync(draft, destination);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  } catch (error) {
    throw fileError(path, "write", error);
  }
}

// Writes the files that users ask for, without harming what is there.
import {
  accessSync,
  type BigIntStats,
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { SourceError } from "../support/errors.ts";
import { atProcessEnd } from "./cleanup.ts";
import type { Content } from "./compiler.ts";
import { removeIfAbandoned } from "./janitor.ts";
import { fileError } from "./system-error.ts";
import { whenReady } from "./when-ready.ts";

/** Where /dev/stdout and /dev/fd/N lead, on Linux and on other systems. */
const OWN_DESCRIPTORS = [`/proc/${process.pid}/fd`, "/dev/fd"];
const STANDARD_OUTPUTS = [1, 2];
const WRITE_BITS = 0o222n;

/** Gives a content's bytes to a sink, which must be done with them when it returns. */
export function pour(content: Content, sink: (bytes: Uint8Array) => void): void {
  if (typeof content === "function") content(sink);
  else sink(typeof content === "string" ? Buffer.from(content) : content);
}

/** Writes all of `content` to an open file. */
export function writeContent(descriptor: number, content: Content): void {
  pour(content, (bytes) => {
    let written = 0;
    while (written < bytes.length) written += whenReady(() => writeSync(descriptor, bytes, written));
  });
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

/** Makes a folder, and those above it, unless it exists. */
export function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw fileError(path, "make the folder", error);
  }
}

/** A file, given by its path or descriptor, or undefined if there is none. */
function statusOf(file: string | number): BigIntStats | undefined {
  try {
    return typeof file === "number" ? fstatSync(file, { bigint: true }) : statSync(file, { bigint: true });
  } catch {
    return undefined;
  }
}

/** Whether two paths or descriptors lead to one ordinary file, by whatever links or spelling. */
export function isSameFile(first: string | number, second: string | number): boolean {
  const [a, b] = [statusOf(first), statusOf(second)];
  return a !== undefined && b !== undefined && a.isFile() && a.dev === b.dev && a.ino === b.ino && a.ino !== 0n;
}

/** Follows symbolic links to a file that need not exist yet, or to a descriptor that this process has open. */
function destinationOf(path: string): string | number {
  // This throws on a cycle of links.
  statSync(path, { throwIfNoEntry: false });
  const stream = STANDARD_OUTPUTS.find((descriptor) => isSameFile(path, descriptor));
  if (stream !== undefined) return stream;
  for (let current = path; ; ) {
    const [folder, name] = [realpathSync.native(dirname(current)), basename(current)];
    if (OWN_DESCRIPTORS.includes(folder) && /^\d+$/.test(name)) return Number(name);
    const file = join(folder, name);
    if (!lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return file;
    const target = readlinkSync(file);
    current = isAbsolute(target) ? target : folder + sep + target;
  }
}

/** Where to write, once it is known that nothing there must be kept. */
function writableDestination(path: string): string | number {
  const destination = destinationOf(path);
  if (typeof destination === "number") return destination;
  const existing = statusOf(destination);
  if (existing?.isDirectory() || path.endsWith("/") || path.endsWith(sep)) {
    throw new SourceError("cannot write: it names a folder", { file: path });
  }
  if (existing === undefined) return destination;
  // Renaming ignores the permissions of the file that it replaces, and so does root.
  if ((existing.mode & WRITE_BITS) === 0n) throw new SourceError("cannot write: it is read-only", { file: path });
  accessSync(destination, constants.W_OK);
  return destination;
}

/** Refuses an output that cannot be written, or that is one of `inputs`, before any work is spent on it. */
export function checkOutput(path: string, inputs: readonly (string | number)[] = []): void {
  if (inputs.some((input) => isSameFile(input, path))) {
    throw new SourceError("cannot write: it is also an input. Choose another name for the output", { file: path });
  }
  try {
    writableDestination(path);
  } catch (error) {
    throw fileError(path, "write", error);
  }
}

function replaceFile(path: string, existing: BigIntStats | undefined, content: Content, executable: boolean): void {
  const draft = join(dirname(path), `.irsmith-${process.pid}-${Math.random().toString(36).slice(2)}`);
  const removeDraft = () => rmSync(draft, { force: true });
  const cancels = [atProcessEnd(removeDraft), removeIfAbandoned(draft)];
  try {
    writeInPlace(draft, content, executable ? 0o777 : 0o666);
    if (existing === undefined) {
      renameSync(draft, path);
      return;
    }
    const mode = Number(existing.mode) & 0o777;
    // Whoever may read a program may run it.
    const newMode = executable ? mode | ((mode & 0o444) >> 2) : mode;
    if (existing.nlink > 1n) {
      // Renaming would part the file from its hard links.
      writeInPlace(path, readFileSync(draft));
      if (newMode !== mode) chmodSync(path, newMode);
    } else {
      chmodSync(draft, newMode);
      renameSync(draft, path);
    }
  } finally {
    removeDraft();
    for (const cancel of cancels) cancel();
  }
}

/**
 * Writes a file whole or not at all, by renaming a finished temporary file over it. A file that exists keeps its mode.
 * Links, devices, pipes and redirected streams are written through, never replaced.
 */
export function writeWholeFile(path: string, content: Content, options: { executable?: boolean } = {}): void {
  try {
    const destination = writableDestination(path);
    const existing = statusOf(destination);
    if (typeof destination === "number") writeContent(destination, content);
    else if (existing && !existing.isFile()) writeInPlace(destination, content);
    else replaceFile(destination, existing, content, options.executable ?? false);
  } catch (error) {
    throw fileError(path, "write", error);
  }
}

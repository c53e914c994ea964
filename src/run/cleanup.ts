// Removes temporary files, even when the process is told to end while they are in use.
import { mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { onExit } from "signal-exit";
import { ToolError } from "./errors.ts";
import { removeIfAbandoned } from "./janitor.ts";
import { errorCode, fileError } from "./system-error.ts";

/** With less room than this, a tool that failed most likely ran out of it. */
const FULL_BYTES = 1 << 16;

const pending = new Set<() => void>();
let removal = Promise.resolve();
let removeHook: (() => void) | undefined;

function cleanUpAll(): void {
  // The latest first, so that a tool is stopped before its folder is removed.
  for (const cleanUp of [...pending].reverse()) cleanUp();
  pending.clear();
}

/** A signal that came during synchronous work waits for the event loop to poll, and is lost if the hook goes first. */
async function removeHookIfIdle(): Promise<void> {
  await setImmediate();
  await setImmediate();
  if (pending.size > 0) return;
  removeHook?.();
  removeHook = undefined;
}

/** Runs `cleanUp` if the process exits, or a signal ends it, before the returned function is called. */
export function atProcessEnd(cleanUp: () => void): () => void {
  removeHook ??= onExit(cleanUpAll);
  pending.add(cleanUp);
  return () => {
    pending.delete(cleanUp);
    if (pending.size === 0) removal = removeHookIfIdle();
  };
}

/** Resolves when nothing of ours is left scheduled. Jest crashes on work that outlives a test. */
export function afterCleanUp(): Promise<void> {
  return removal;
}

/** Makes a folder that only this user can read. The caller removes it. */
export function makeTemporaryFolder(): string {
  try {
    return mkdtempSync(join(resolve(tmpdir()), "irsmith-"));
  } catch (error) {
    throw fileError(tmpdir(), "make a temporary folder", error);
  }
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

function ranOutOfRoom(folder: string, error: unknown): boolean {
  if (errorCode(error) === "ENOSPC" || errorCode(error) === "EDQUOT") return true;
  if (!(error instanceof ToolError) || error.output === "") return false;
  if (/No space left on device|quota exceeded/i.test(error.output)) return true;
  const { bavail, bsize, blocks } = statfsSync(folder);
  return blocks > 0 && bavail * bsize < FULL_BYTES;
}

/** Says that the temporary folder is full, if that explains a failure of work in `folder`. */
export function explainFullFolder(folder: string, error: unknown): unknown {
  if (!ranOutOfRoom(folder, error)) return error;
  const variable = process.platform === "win32" ? "TEMP" : "TMPDIR";
  return new ToolError(`The temporary folder ${tmpdir()} is full. Free some space, or set ${variable} to another.`);
}

/** Lends `work` a folder, and removes it however the work ends. `work` starts before this returns. */
export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  let folder: string | undefined;
  const cancels = [atProcessEnd(() => folder && removeFolder(folder))];
  try {
    folder = makeTemporaryFolder();
    cancels.push(removeIfAbandoned(folder));
    return await work(folder);
  } catch (error) {
    throw folder === undefined ? error : explainFullFolder(folder, error);
  } finally {
    if (folder !== undefined) removeFolder(folder);
    for (const cancel of cancels) cancel();
    await afterCleanUp();
  }
}

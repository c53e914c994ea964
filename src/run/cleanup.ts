// Removes temporary folders and stops tools, even when the process is told to end while they are in use.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileError } from "./system-error.ts";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const pending = new Set<() => void>();

function cleanUpAll(): void {
  for (const cleanUp of [...pending].reverse()) cleanUp();
  pending.clear();
  listen("off");
}

function onSignal(signal: NodeJS.Signals): void {
  // With a listener of its own, the application decides whether the signal ends it.
  if (process.listenerCount(signal) > 1) return;
  cleanUpAll();
  process.kill(process.pid, signal);
}

function listen(method: "on" | "off"): void {
  process[method]("exit", cleanUpAll);
  for (const signal of ENDING_SIGNALS) process[method](signal, onSignal);
}

/** Runs `cleanUp` if the process ends before the returned function is called. */
export function atProcessEnd(cleanUp: () => void): () => void {
  if (pending.size === 0) listen("on");
  pending.add(cleanUp);
  return () => {
    pending.delete(cleanUp);
    if (pending.size === 0) listen("off");
  };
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

/** Lends `work` a folder, and removes it however the work ends. */
export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = makeTemporaryFolder();
  const cancel = atProcessEnd(() => removeFolder(folder));
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
    cancel();
  }
}

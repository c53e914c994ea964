// Keeps compiled units, and what was found out about tools, in the user's cache folder. Nothing here ever fails a
// build: an entry that cannot be read or written, or is damaged, only costs time.
import type { Hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { UsageError } from "../../support/errors.ts";
import { requireNow } from "../packages.ts";

const DEFAULT_MEGABYTES = 1024;
/** Entries go in a folder for the first digit of their key, so that a trim looks at a sixteenth of them. */
const SHARDS = 16;
const MAX_ENTRIES_PER_SHARD = 512;
const CHECKSUM_BYTES = 32;
/**
 * The name of an entry or of its temporary file. The folder may be one that the user has other files in, and those are
 * never removed.
 */
const OUR_NAMES = /^[0-9a-f]{64}(\.\w+\.draft)?$/;

export function newHash(): Hash {
  return requireNow<typeof import("node:crypto")>("node:crypto").createHash("sha256");
}

/** The key for some plain data. */
export function keyOf(...parts: unknown[]): string {
  return newHash().update(JSON.stringify(parts)).digest("hex");
}

function defaultFolder(): string {
  const { XDG_CACHE_HOME = "", LOCALAPPDATA = "" } = process.env;
  if (isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, "irsmith");
  if (process.platform === "win32" && isAbsolute(LOCALAPPDATA)) return join(LOCALAPPDATA, "irsmith", "Cache");
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache", "irsmith");
}

/** The cache's folder, or undefined if there is to be none. */
export function cacheFolder(): string | undefined {
  const { IRSMITH_CACHE } = process.env;
  if (IRSMITH_CACHE) return IRSMITH_CACHE === "none" ? undefined : resolve(IRSMITH_CACHE);
  const folder = attempt(defaultFolder);
  return folder !== undefined && isAbsolute(folder) ? folder : undefined;
}

function limitInBytes(): number {
  const { IRSMITH_CACHE_SIZE } = process.env;
  const megabytes = IRSMITH_CACHE_SIZE ? Number(IRSMITH_CACHE_SIZE) : DEFAULT_MEGABYTES;
  if (megabytes > 0) return megabytes * 2 ** 20;
  throw new UsageError(`IRSMITH_CACHE_SIZE is "${IRSMITH_CACHE_SIZE}". Give a number of megabytes, such as 500.`);
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** It covers the key too, so that an entry under the wrong name counts as damaged. */
function checksum(key: string, bytes: Uint8Array): Buffer {
  return newHash().update(key).update(bytes).digest();
}

export class Cache {
  readonly #folder: string;
  readonly #shardBytes = limitInBytes() / SHARDS;
  readonly #grownShards = new Set<string>();

  static open(): Cache | undefined {
    const folder = cacheFolder();
    return folder === undefined ? undefined : new Cache(folder);
  }

  private constructor(folder: string) {
    this.#folder = folder;
  }

  #pathOf(key: string): string {
    return join(this.#folder, "entries", key[0], key);
  }

  get(key: string): Buffer | undefined {
    const path = this.#pathOf(key);
    const entry = attempt(() => readFileSync(path));
    const bytes = entry?.subarray(CHECKSUM_BYTES);
    if (!entry || !bytes || !checksum(key, bytes).equals(entry.subarray(0, CHECKSUM_BYTES))) return undefined;
    // The time says which entries were used last.
    attempt(() => utimesSync(path, new Date(), new Date()));
    return bytes;
  }

  /** Renames a finished temporary file into place, so that another build sees all of an entry or none. */
  put(key: string, bytes: Uint8Array): void {
    if (bytes.length > this.#shardBytes) return;
    const path = this.#pathOf(key);
    const draft = `${path}.${Math.random().toString(36).slice(2)}.draft`;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([checksum(key, bytes), bytes]), { flag: "wx" });
      renameSync(draft, path);
      this.#grownShards.add(dirname(path));
    } catch {
      attempt(() => rmSync(draft, { force: true }));
    }
  }

  /**
   * Brings the cache back within its limit, by removing what was used longest ago. Abandoned temporary files are
   * removed the same way.
   */
  trim(): void {
    for (const shard of this.#grownShards) attempt(() => this.#trimShard(shard));
    this.#grownShards.clear();
  }

  #trimShard(shard: string): void {
    const entries = readdirSync(shard)
      .filter((name) => OUR_NAMES.test(name))
      .flatMap((name) => {
        const status = statSync(join(shard, name), { throwIfNoEntry: false });
        return status ? [{ name, size: status.size, usedAt: status.mtimeMs }] : [];
      })
      .sort((a, b) => b.usedAt - a.usedAt);
    let total = 0;
    for (const [index, { name, size }] of entries.entries()) {
      total += size;
      if (total > this.#shardBytes || index >= MAX_ENTRIES_PER_SHARD) rmSync(join(shard, name), { force: true });
    }
  }
}

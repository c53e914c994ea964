// lld can reuse the objects that ThinLTO made in an earlier link, but it trusts whatever it finds in its folder, and
// fails if it cannot write there. So each link gets a temporary folder, filled from our cache and then read back.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Cache, keyOf } from "./cache.ts";

const OBJECT_NAME = /^llvmcache-\w+$/;
/** How many objects to offer for each unit: the latest, and one more for an edit that is undone. */
const OBJECTS_PER_UNIT = 2;

export interface LtoLink {
  /** Tells this compiler from others. */
  readonly compiler: unknown;
  /** The cache's keys of the units. Each leads to the objects of the last link that the unit was in. */
  readonly unitKeys: readonly string[];
  /** How many objects are linked, those that are not cached included. */
  readonly unitCount: number;
}

/** Fills `folder` with the objects of earlier links of these units. The result stores those of this link. */
export function lendLtoObjects(cache: Cache, folder: string, { compiler, unitKeys, unitCount }: LtoLink): () => void {
  const listKeys = unitKeys.map((key) => keyOf("lto objects", key));
  const listed = new Set(listKeys.flatMap((key) => cache.get(key)?.toString().split("\n") ?? []));
  const objectKey = (name: string) => keyOf("lto object", compiler, name);
  const lent = new Set<string>();
  mkdirSync(folder);
  for (const name of [...listed].reverse()) {
    const bytes = OBJECT_NAME.test(name) ? cache.get(objectKey(name)) : undefined;
    if (bytes === undefined) continue;
    writeFileSync(join(folder, name), bytes);
    lent.add(name);
  }

  return () => {
    const names = readdirSync(folder)
      .filter((name) => OBJECT_NAME.test(name))
      .map((name) => ({ name, usedAt: statSync(join(folder, name)).atimeMs }))
      .sort((a, b) => b.usedAt - a.usedAt)
      .slice(0, OBJECTS_PER_UNIT * unitCount)
      .map(({ name }) => name);
    for (const name of names) if (!lent.has(name)) cache.put(objectKey(name), readFileSync(join(folder, name)));
    for (const key of listKeys) cache.put(key, Buffer.from(names.join("\n")));
  };
}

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
  /** Tells this program from others. Two that share it only push each other's objects out. */
  readonly program: unknown;
  readonly unitCount: number;
}

/** Fills `folder` with the objects of the program's last links. The result stores those of this one. */
export function lendLtoObjects(cache: Cache, folder: string, { compiler, program, unitCount }: LtoLink): () => void {
  const listKey = keyOf("lto objects", compiler, program);
  const objectKey = (name: string) => keyOf("lto object", compiler, name);
  const lent = new Set<string>();
  mkdirSync(folder);
  for (const name of cache.get(listKey)?.toString().split("\n").reverse() ?? []) {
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
    cache.put(listKey, Buffer.from(names.join("\n")));
  };
}

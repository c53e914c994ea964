// Asking a tool about itself costs a start of the tool. The answers are kept until a file that they rest on changes.
import { statSync } from "node:fs";
import { Cache, keyOf } from "./cache.ts";

/** An answer, and the files that it rests on. With no files it is not kept: a failure may be put right at any time. */
export interface Finding<T> {
  readonly value: T;
  readonly files?: readonly string[];
}

/** What changes when any of these files is replaced, edited, added or removed. */
export function stampsOf(files: readonly string[]): string {
  const stamps = files.map((file) => {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(file);
      return [file, ino, size, mtimeMs, ctimeMs];
    } catch {
      return [file];
    }
  });
  return JSON.stringify(stamps);
}

/** The answer to `question`, which is plain data that holds all else that it depends on. */
export function remembered<T>(question: readonly unknown[], find: () => Finding<T>): T {
  const cache = Cache.open();
  if (cache === undefined) return find().value;
  const key = keyOf("finding", ...question);
  const stored = cache.get(key);
  const earlier = stored && JSON.parse(stored.toString());
  if (earlier && earlier.stamps === stampsOf(earlier.files)) return earlier.value;
  const { value, files } = find();
  if (files !== undefined) cache.put(key, Buffer.from(JSON.stringify({ value, files, stamps: stampsOf(files) })));
  cache.trim();
  return value;
}

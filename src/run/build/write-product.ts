import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Product } from "../compiler.ts";
import { checkOutput, makeFolder, writeWholeFile } from "../output-file.ts";

/** Writes what a build made. Nothing is written if any of its files would replace one of `inputs`, or is read-only. */
export function writeProduct(
  output: string,
  { bytes, sideFiles }: Product,
  { executable, inputs = [] }: { executable: boolean; inputs?: readonly string[] },
): void {
  // A device or a pipe has no folder of the user's around it.
  const isFile = !output.startsWith("/dev/std") && (statSync(output, { throwIfNoEntry: false })?.isFile() ?? true);
  const files = isFile ? [...sideFiles].map(([name, content]) => ({ path: join(dirname(output), name), content })) : [];
  for (const { path } of files) {
    makeFolder(dirname(path));
    checkOutput(path, inputs);
  }
  for (const { path, content } of files) writeWholeFile(path, content);
  // Last, so that a build system that sees it can count on the others.
  writeWholeFile(output, bytes, { executable });
}

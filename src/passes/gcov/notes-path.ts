// Where a module's notes go when the user does not say.

import type { MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { checksumDigits } from "../../support/checksum.ts";
import { baseName, joinPath, normalPath, withExtension } from "./paths.ts";

export function mainUnitOf(module: IRModule): MetadataNode | undefined {
  return module.namedMetadata.get("llvm.dbg.cu")?.find((unit) => !unit.get("dwoId"));
}

/** The paths of the notes and the data as Clang has recorded them in `!llvm.gcov`, if it has. */
export function recordedPaths(module: IRModule, unit: MetadataNode): [string, string] | undefined {
  const [first, second] =
    module.namedMetadata.get("llvm.gcov")?.find(({ fields }) => fields.at(-1) === unit)?.fields ?? [];
  if (typeof first !== "string") return undefined;
  return typeof second === "string" ? [first, second] : [withExtension(first, "gcno"), withExtension(first, "gcda")];
}

/** The source file that each plain name was given to. A pass cannot look at the disk, so it remembers. */
const owners = new Map<string, string>();

/** `util.gcno` for `util.c` in `directory`. Any other source of that name, such as `lib/util.c`, adds a checksum. */
export function defaultNotesPath(source: { name: string; path: string }, directory: string): string {
  const name = baseName(source.path);
  if (source.path === normalPath(joinPath(directory, name))) {
    const plain = withExtension(source.path, "gcno");
    if (!owners.has(plain)) owners.set(plain, source.path);
    if (owners.get(plain) === source.path) return baseName(plain);
  }
  return withExtension(name, `${checksumDigits(normalPath(source.name))}.gcno`);
}

import { mixHash } from "../../support/checksum.ts";

/** A 32-bit hash that is the same on every machine: FNV-1a, then mixed so that `f1` and `f2` lie far apart. */
export function stableHash(input: string | Uint8Array): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < input.length; index++) {
    hash = mixHash(hash, typeof input === "string" ? input.charCodeAt(index) : input[index]);
  }
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

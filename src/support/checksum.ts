import { encodeText } from "./text.ts";

/** A step of FNV-1a. */
export function mixHash(hash: number, word: number): number {
  return Math.imul(hash ^ word, 0x01000193);
}

/** FNV-1a, in 32 bits. It tells things apart, and is no defence against an attacker. */
export function checksumOf(bytes: Uint8Array): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < bytes.length; index++) hash = mixHash(hash, bytes[index]);
  return hash >>> 0;
}

/** Eight hexadecimal digits that make a name particular to `text`. */
export function checksumDigits(text: string): string {
  return checksumOf(encodeText(text)).toString(16).padStart(8, "0");
}

/** `BC`, 0xC0DE, as a little-endian word. */
export const MAGIC = 0xdec04342;
/** Starts the header that Apple's targets put before the bitcode. */
export const WRAPPER_MAGIC = 0x0b17c0de;

export function wordAt(bytes: Uint8Array, offset: number): number {
  return (bytes[offset] | (bytes[offset + 1] << 8) | (bytes[offset + 2] << 16) | (bytes[offset + 3] << 24)) >>> 0;
}

/** Whether bytes start as bitcode does, plain or in Apple's wrapper. */
export function isBitcode(bytes: Uint8Array): boolean {
  return wordAt(bytes, 0) === MAGIC || wordAt(bytes, 0) === WRAPPER_MAGIC;
}

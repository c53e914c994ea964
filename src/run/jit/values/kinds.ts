// Tells the kinds of JavaScript object apart by their tags. `instanceof` fails on objects from another realm, as in Jest.

const tagOf = (value: unknown): string =>
  String((value as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag]);

export const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
export const isBuffer = (value: unknown): value is ArrayBufferLike => tagOf(value).endsWith("ArrayBuffer");
export const isBytes = (value: unknown): value is Uint8Array => tagOf(value) === "Uint8Array";
export const holdsFloats = (array: Uint8Array): boolean => tagOf(array).startsWith("Float");

export function isTypedArray(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && "BYTES_PER_ELEMENT" in value;
}

/** Whether a value is a plain object or an array, which has to be copied to become C's. */
export function isCopied(value: unknown): value is object {
  return isObject(value) && !ArrayBuffer.isView(value) && !isBuffer(value);
}

export function bytesOf(view: ArrayBufferView, offset = 0, length = view.byteLength - offset): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset + offset, length);
}

// LLVM's names and strings are bytes, usually UTF-8. They are held as JavaScript strings, in which a byte that is not
// part of valid UTF-8 stands as the lone surrogate U+DC00 + byte, so that any bytes survive a round trip.

const encoder = new TextEncoder();
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const ESCAPE_BASE = 0xdc00;
/** Below this length, building a string by hand beats a call of TextDecoder. */
const SHORT_TEXT = 13;
/** Finds half of a surrogate pair. */
export const LONE_SURROGATE = /[\ud800-\udfff]/u;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

/** The bytes that a name or string stands for. */
export function encodeText(text: string): Uint8Array {
  if (!ESCAPED_BYTE.test(text)) return encoder.encode(text);
  const parts = text.split(ESCAPED_BYTE).map((part, index) => {
    const isEscape = index % 2 === 1;
    return isEscape ? Uint8Array.of(part.charCodeAt(0) - ESCAPE_BASE) : encoder.encode(part);
  });
  return concatBytes(parts);
}

/** The string that stands for `bytes[start..end)`. */
export function decodeText(bytes: Uint8Array, start = 0, end = bytes.length): string {
  if (end - start < SHORT_TEXT) {
    let text = "";
    let at = start;
    for (; at < end && bytes[at] < 0x80; at++) text += String.fromCharCode(bytes[at]);
    if (at === end) return text;
  }
  const slice = bytes.subarray(start, end);
  try {
    return strictDecoder.decode(slice);
  } catch {
    return decodeWithEscapes(slice);
  }
}

function decodeWithEscapes(bytes: Uint8Array): string {
  let text = "";
  let runStart = 0;
  let index = 0;
  while (index < bytes.length) {
    const length = sequenceLength(bytes, index);
    if (length > 0) {
      index += length;
      continue;
    }
    text += strictDecoder.decode(bytes.subarray(runStart, index)) + String.fromCharCode(ESCAPE_BASE + bytes[index]);
    runStart = ++index;
  }
  return text + strictDecoder.decode(bytes.subarray(runStart));
}

/** The length of the well-formed UTF-8 sequence at `index`, or 0 (Unicode 15, table 3-7). */
function sequenceLength(bytes: Uint8Array, index: number): number {
  const lead = bytes[index];
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  let low = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  let high = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  for (let offset = 1; offset < length; offset++) {
    const byte = bytes[index + offset];
    if (!(byte >= low && byte <= high)) return 0;
    low = 0x80;
    high = 0xbf;
  }
  return length;
}

/** Joins byte arrays into a new one. */
export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

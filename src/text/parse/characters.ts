import { decodeText, LONE_SURROGATE } from "../../support/text.ts";

export const BACKSLASH = 0x5c;

// The classes of a byte.
export const DIGIT = 1;
export const KEYWORD_PART = 2;
export const NAME_PART = 4;
export const HEX_DIGIT = 8;
/** Any byte of a floating-point literal, or that could go on with one. */
export const FLOAT_PART = 16;

const DIGITS = "0123456789";
const WORD = `${DIGITS}ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_`;

export const CLASSES = new Uint8Array(256);
for (const [flag, members] of [
  [DIGIT, DIGITS],
  [KEYWORD_PART, WORD],
  [NAME_PART, `${WORD}-$.`],
  [HEX_DIGIT, `${DIGITS}ABCDEFabcdef`],
  [FLOAT_PART, `${WORD}-$.+:`],
] as const) {
  for (let index = 0; index < members.length; index++) CLASSES[members.charCodeAt(index)] |= flag;
}

/** For each byte, the token that it is by itself, or null. */
export const PUNCTUATION = new Array<string | null>(256).fill(null);
for (const mark of [",", "=", "(", ")", "[", "]", "{", "}", "<", ">", "*", "|", ":"])
  PUNCTUATION[mark.charCodeAt(0)] = mark;

function hexValue(byte: number): number {
  return byte <= 0x39 ? byte - 0x30 : (byte | 0x20) - 0x57;
}

export function describeCharacter(bytes: Uint8Array, start: number): string {
  const byte = bytes[start];
  if (byte > 0x20 && byte < 0x7f) return `'${String.fromCharCode(byte)}'`;
  const [character] = decodeText(bytes, start, start + 4);
  if (byte < 0x80 || LONE_SURROGATE.test(character)) return `byte 0x${byte.toString(16).padStart(2, "0")}`;
  const code = (character.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, "0");
  return `character U+${code}. Non-ASCII characters can appear only between double quotes, or in a comment`;
}

/** Resolves `\\` and `\XX`. Any other backslash stands for itself. */
export function withoutEscapes(bytes: Uint8Array, start: number, end: number): Uint8Array {
  const plain = new Uint8Array(end - start);
  let length = 0;
  for (let at = start; at < end; at++) {
    let byte = bytes[at];
    if (byte === BACKSLASH && at + 1 < end) {
      if (bytes[at + 1] === BACKSLASH) {
        at++;
      } else if (at + 2 < end && CLASSES[bytes[at + 1]] & CLASSES[bytes[at + 2]] & HEX_DIGIT) {
        byte = hexValue(bytes[at + 1]) * 16 + hexValue(bytes[at + 2]);
        at += 2;
      }
    }
    plain[length++] = byte;
  }
  return length === plain.length ? plain : plain.slice(0, length);
}

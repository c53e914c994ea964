import { encodeText } from "../support/text.ts";

/** Whether a name can follow `%` or `@` without quotes. One that starts with a digit would read as a number. */
export function isPlainName(name: string): boolean {
  for (let index = 0; index < name.length; index++) {
    const code = name.charCodeAt(index);
    const letter = code | 0x20;
    if (letter >= 0x61 && letter <= 0x7a) continue;
    if (code >= 0x30 && code <= 0x39 && index > 0) continue;
    if (code !== 0x2e && code !== 0x5f && code !== 0x2d) return false;
  }
  return name !== "";
}

/** Text between double quotes, with LLVM's escapes. */
export function quote(text: string): string {
  let quoted = '"';
  for (const byte of encodeText(text)) {
    if (byte === 0x5c) quoted += "\\\\";
    else if (byte >= 0x20 && byte < 0x7f && byte !== 0x22) quoted += String.fromCharCode(byte);
    else quoted += `\\${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  }
  return `${quoted}"`;
}

/** A name as it stands after `%`, `@` or `$`. */
export function spellName(name: string): string {
  return isPlainName(name) ? name : quote(name);
}

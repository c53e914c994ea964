import { isPlainName } from "../support/byte-writer.ts";
import { encodeText } from "../support/text.ts";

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

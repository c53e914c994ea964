// C's identifiers, which may have Unicode's letters (C23 6.4.2.1).
import { lazy } from "../../support/lazy.ts";

const ASCII_NAME = /^(?:[A-Za-z_$][\w$]*)?/;
/** V8 takes milliseconds to parse this pattern, so it is made only for a name that needs it. */
const unicodeName = lazy(() => /^[\p{XID_Start}_$][\p{XID_Continue}$]*/u);

/** The identifier with which a text starts, or "". */
export function leadingIdentifier(text: string): string {
  const [name] = ASCII_NAME.exec(text) as RegExpExecArray;
  if (name.length === text.length || text.charCodeAt(name.length) < 0x80) return name;
  return unicodeName().exec(text)?.[0] ?? "";
}

export function isIdentifier(text: string): boolean {
  return text !== "" && leadingIdentifier(text) === text;
}

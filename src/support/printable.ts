// Control characters from a file must not reach the terminal. The ranges are Unicode's category Cc, written out because
// `\p{Cc}` makes V8 load Unicode's tables as soon as it scans the pattern.

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL = /[\x00-\x1f\x7f-\x9f]/g;

/** The text with `?` for each control character. */
export function printable(text: string): string {
  return text.replace(CONTROL, "?");
}

/** As {@link printable}, for a line of source, which keeps its tabs. */
export function printableLine(line: string): string {
  return line.replace(CONTROL, (character) => (character === "\t" ? character : "?"));
}

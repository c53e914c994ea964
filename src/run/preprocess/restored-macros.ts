// Clang's -dD shows each #define and #undef, but not what `#pragma pop_macro` does. So Clang is also asked for the
// macros that are defined at the end (-dM), and the difference is added to the text.

const DEFINITION = /^#(define|undef) ([^\s(]+).*/gm;

/** The flags that list the final macros in place of the text. */
export function listingFlags(flags: readonly string[]): string[] {
  return flags.map((flag) => (flag === "-dD" ? "-dM" : flag));
}

function definitionsIn(text: string): Map<string, string> {
  const definitions = new Map<string, string>();
  for (const [line, directive, name] of text.matchAll(DEFINITION)) {
    if (directive === "define") definitions.set(name, line);
    else definitions.delete(name);
  }
  return definitions;
}

/** Preprocessed text, extended so that its macros end up as in `listing`. */
export function withRestoredMacros(text: string, listing: string): string {
  const shown = definitionsIn(text);
  const restored: string[] = [];
  for (const [line, , name] of listing.matchAll(DEFINITION)) {
    if (shown.get(name) !== line) restored.push(`#undef ${name}`, line);
    shown.delete(name);
  }
  for (const name of shown.keys()) restored.push(`#undef ${name}`);
  return restored.length === 0 ? text : `${text}\n# 1 "<pop_macro>"\n${restored.join("\n")}\n`;
}

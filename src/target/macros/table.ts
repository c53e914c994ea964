/** Macros, by their name with any parameters, as in `__INT64_C(c)`. The value is the replacement text. */
export type MacroTable = Record<string, string | number>;

/** A table from a list such as `__linux__ __GNUC__=4`. A name alone stands for 1. */
export function listed(list: string | false | undefined): MacroTable {
  const entries = list ? list.trim().split(/\s+/) : [];
  return Object.fromEntries(entries.map((entry) => (entry.includes("=") ? entry.split("=") : [entry, 1])));
}

/** The tables and lists together. */
export function merged(...parts: readonly (MacroTable | string | false | undefined)[]): MacroTable {
  return Object.assign({}, ...parts.map((part) => (typeof part === "object" ? part : listed(part))));
}

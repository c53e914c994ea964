import { UsageError } from "./errors.ts";
import { didYouMean } from "./suggest.ts";

/** Refuses an option that `operation` does not have, which would otherwise be dropped in silence. */
export function checkOptions(operation: string, options: object, known: readonly string[]): void {
  if (options !== undefined && (typeof options !== "object" || options === null || Array.isArray(options))) {
    const given = Array.isArray(options) ? "an array" : options === null ? "null" : `a ${typeof options}`;
    throw new UsageError(`${operation} takes its options as an object, not ${given}. They are ${known.join(", ")}.`);
  }
  for (const key in options) {
    if (known.includes(key)) continue;
    const hint = didYouMean(key, known) || ` Its options are ${known.join(", ")}.`;
    throw new UsageError(`${operation} has no option "${key}".${hint}`);
  }
}

/** Refuses a value that is not one of `choices`. */
export function checkChoice<T extends string>(what: string, value: string, choices: readonly T[]): T {
  if ((choices as readonly string[]).includes(value)) return value as T;
  throw new UsageError(`"${value}" is not a known ${what}. Use one of: ${choices.join(", ")}.`);
}

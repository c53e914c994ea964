// The shape of the tables that describe builtins. The API, the checks and the reference in docs/ all read them.
import type { ProcessorFamily } from "../target/features.ts";
import type { Architecture } from "../target/target.ts";
import type { Site } from "./site.ts";

/** An architecture, or a whole family of them. The entry for an architecture wins over that for its family. */
type Processor = Architecture | ProcessorFamily;

/** Where a builtin exists. */
export interface Availability {
  /** The only processors that have it, each with the CPU features that it needs there. */
  readonly only?: Partial<Record<Processor, readonly string[]>>;
  /** The processors that lack it, each with the reason. */
  readonly except?: Partial<Record<Processor, string>>;
}

export interface Row<Args extends unknown[] = never, Result = unknown> extends Availability {
  /** The arguments after the builder. An optional one ends in "?". */
  readonly params: readonly string[];
  /** What it does and gives, for the reference. Rows that say the same share a line there. */
  readonly does: string;
  readonly emit: (site: Site, ...args: Args) => Result;
}

export interface Family {
  readonly title: string;
  /** What Clang writes before each name. */
  readonly prefix: string;
  readonly rows: Readonly<Record<string, Row>>;
}

/** Keeps the types of a row's arguments and result, from which the API's are derived. */
export function row<Args extends unknown[], Result>(description: Row<Args, Result>): Row<Args, Result> {
  return description;
}

/** A row for each key of `table`, named with that key between `before` and `after`. */
export function rowsFor<Before extends string, Key extends string, After extends string, Data, Made>(
  [before, after]: readonly [Before, After],
  table: Readonly<Record<Key, Data>>,
  make: (data: Data, key: NoInfer<Key>) => Made,
): Record<`${Before}${Key}${After}`, Made> {
  const keys = Object.keys(table) as Key[];
  const entries = keys.map((key) => [before + key + after, make(table[key], key)]);
  return Object.fromEntries(entries);
}

/** A row for each name with each suffix, as in `sqrt`, `sqrtf` and `sqrtl`. */
export function suffixed<Name extends string, Suffix extends string, Data, Variant, Made>(
  names: Readonly<Record<Name, Data>>,
  suffixes: Readonly<Record<Suffix, Variant>>,
  make: (variant: Variant, data: Data, name: NoInfer<Name>) => Made,
): Record<`${Name}${Suffix}`, Made> {
  const groups = (Object.keys(names) as Name[]).map((name) =>
    rowsFor([name, ""], suffixes, (variant: Variant) => make(variant, names[name], name)),
  );
  return Object.assign({}, ...groups);
}

/** A table whose rows need nothing but their names. */
export function named<Name extends string>(...names: Name[]): Record<Name, Name> {
  return Object.fromEntries(names.map((name) => [name, name])) as Record<Name, Name>;
}

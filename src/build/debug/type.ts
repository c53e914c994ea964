import { describeArgument } from "../../ir/arguments.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { TypeBase } from "../../ir/types.ts";
import { UsageError } from "../../support/errors.ts";
import { mapped } from "../../support/lists.ts";

/** The room that a type takes. A typedef shares that of its base, so that completing a struct completes it too. */
export interface Extent {
  size: number | undefined;
  align: number;
}

/** A type of the source language, as a debugger sees it. The methods of `DebugInfo` make them. */
export class DebugType {
  /** The node that describes it. */
  readonly node: MetadataNode;
  /** @internal */
  readonly extent: Extent;

  /** @internal */
  constructor(node: MetadataNode, extent: Extent) {
    this.node = node;
    this.extent = extent;
  }

  /** Its size; undefined for a function type, and for a struct or union that has no fields yet. */
  get size(): number | undefined {
    return this.extent.size;
  }

  /** Its alignment. */
  get align(): number {
    return this.extent.align;
  }
}

export function checkDebugType(what: string, type: DebugType): DebugType {
  if (type instanceof DebugType) return type;
  const given: unknown = type;
  let fix = "";
  if (given instanceof TypeBase)
    fix = " An IR type has no source name or signedness: describe it with basicType or structType.";
  else if (given instanceof Object && "kind" in given) fix = ' For a C type, use debugTypeOf from "irsmith/c".';
  throw new UsageError(`${what} must be a debug type, but is ${describeArgument(given)}.${fix}`);
}

/** The node of a type, where no type means void. */
export function nodeOrVoid(what: string, type: DebugType | undefined): MetadataNode | null {
  return type === undefined ? null : checkDebugType(what, type).node;
}

export function requireSize(what: string, type: DebugType): number {
  const { size } = checkDebugType(what, type);
  if (size !== undefined) return size;
  throw new UsageError(`${what} has no size. Use a pointer to it, or give it its fields first.`);
}

/** Fields or parameters as a list, whether they were given as one or by name. */
export function namedEntries<Entry extends { name?: string; type: DebugType }>(
  what: string,
  entries: readonly Entry[] | Readonly<Record<string, DebugType>>,
): readonly (Entry | { name: string; type: DebugType })[] {
  if (Array.isArray(entries)) {
    if (!entries.some((entry) => entry instanceof DebugType || !(entry instanceof Object))) return entries;
    throw new UsageError(`Each ${what} in a list is an object such as { name: "x", type }.`);
  }
  const types = entries as Readonly<Record<string, DebugType>>;
  return mapped(Object.keys(types), (name) => {
    // JavaScript lists such keys first, which would reorder the entries in silence.
    if (/^\d+$/.test(name))
      throw new UsageError(`The ${what} name "${name}" is a number. Give a list of { name, type }.`);
    return { name, type: types[name] };
  });
}

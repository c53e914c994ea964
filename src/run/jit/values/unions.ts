// An object may hold several members of a union, and only one set of bytes can go to C.
import { type Codec, Mismatch, rethrowAt } from "./codecs.ts";
import type { Loan } from "./loan.ts";

export interface Extent {
  readonly offset: number;
  readonly size: number;
}

/** A member of a struct or union, or an element of an array. */
export interface Part {
  readonly key: string | number;
  readonly codec: Codec;
  readonly offset: number;
  /** The outermost union that it is in, if that is the record itself or an anonymous member of it. */
  readonly union?: Extent;
}

export function writePart(
  { key, codec, offset }: Part,
  view: DataView,
  start: number,
  value: unknown,
  loan?: Loan,
): void {
  try {
    codec.write(view, start + offset, value, loan);
  } catch (error) {
    rethrowAt(typeof key === "number" ? `[${key}]` : `.${key}`, error);
  }
}

export const leavesOf = (codec: Codec, value: unknown): unknown[] => codec.leaves?.(value) ?? [value];

export function haveSameLeaves(first: readonly unknown[], second: readonly unknown[]): boolean {
  return first.length === second.length && first.every((leaf, index) => Object.is(leaf, second[index]));
}

export function overlap(first: Part, second: Part): boolean {
  return first.offset < second.offset + second.codec.size && second.offset < first.offset + first.codec.size;
}

/**
 * Writes members of one union so that each then reads as it was given, and refuses them if no order does that. A copy
 * of a union that came from C has every member, and those that lose bits in JavaScript have to go first.
 */
export function writeAgreeing(
  parts: readonly Part[],
  record: object,
  view: DataView,
  start: number,
  loan?: Loan,
): void {
  const write = (part: Part, into = view, at = start) => writePart(part, into, at, Reflect.get(record, part.key), loan);
  const read = ({ codec, offset }: Part, from = view, at = start) => leavesOf(codec, codec.read(from, at + offset));
  const ordered = parts.toSorted((a, b) => a.codec.size - b.codec.size);
  if (!parts.some((part, index) => parts.slice(0, index).some((other) => overlap(part, other)))) {
    for (const part of parts) write(part);
    return;
  }
  const alone = ordered.map((part) => {
    const scratch = new DataView(new ArrayBuffer(part.codec.size));
    write(part, scratch, -part.offset);
    return read(part, scratch, -part.offset);
  });
  let spoiled: Part | undefined;
  for (const last of ordered.toReversed()) {
    for (const part of [...ordered, last]) write(part);
    const wrong = ordered.find((part, index) => !haveSameLeaves(read(part), alone[index]));
    if (wrong === undefined) return;
    spoiled ??= wrong;
  }
  const rival = ordered.findLast((part) => part !== spoiled && overlap(part, spoiled as Part));
  throw new Mismatch(
    `sets both "${spoiled?.key}" and "${rival?.key}", which overlap and have conflicting values. Give only one`,
  );
}

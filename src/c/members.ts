// Finds members by name, through anonymous structs and unions.
import { UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { getTarget, type Target } from "../target/target.ts";
import { checkCType, qualify } from "./constructors.ts";
import { type CFieldLayout, type CRecordLayout, recordLayout, sizeOf } from "./layout.ts";
import { resolveType } from "./resolve.ts";
import { spell } from "./spell.ts";
import { type CRecordType, type CType, isRecord } from "./types.ts";

const PATH = /^(?:[^.[\]]+|\[\d+\])(?:\.[^.[\]]+|\[\d+\])*$/;
const STEP = /[^.[\]]+|\[\d+\]/g;

const tables = new WeakMap<CRecordLayout, ReadonlyMap<string, CFieldLayout>>();

/** A record's named members, with those of its anonymous members, at their offsets from its own start. */
export function namedMembers(record: CRecordType, target: Target): ReadonlyMap<string, CFieldLayout> {
  const layout = recordLayout(record, target);
  const known = tables.get(layout);
  if (known) return known;

  const members = new Map<string, CFieldLayout>();
  for (const field of layout.fields) {
    if (field.name !== undefined) {
      members.set(field.name, field);
    } else if (isRecord(field.type)) {
      for (const [name, inner] of namedMembers(field.type, target)) {
        members.set(name, within(field.type, field.offset, inner));
      }
    }
  }
  tables.set(layout, members);
  return members;
}

/** The member that a path such as `origin.x` or `points[2].y` names, at its offset from the start of `type`. */
export function findMember(type: CType, path: string, target: Target): CFieldLayout {
  if (typeof path !== "string" || !PATH.test(path)) {
    throw new UsageError(`"${path}" does not name a member. Write it as in "origin.x" or "points[2].y".`);
  }
  let found: CFieldLayout = { name: undefined, type, offset: 0, offsetBits: 0, sizeBits: 0 };
  for (const [step] of path.matchAll(STEP)) {
    const next = step.startsWith("[") ? element(found.type, step, target) : member(found.type, step, target);
    found = within(found.type, found.offset, next);
  }
  return found;
}

/**
 * C's `offsetof`, in bytes. A bit-field has none; `layoutOf` gives its offset in bits.
 *
 * @example
 * const line = c.struct("line", { kind: c.char, ends: c.array(c.double, 2) });
 * offsetOf(line, "ends[1]", "i686-linux-gnu"); // 12
 */
export function offsetOf(type: CType, path: string, target: string | Target): number {
  const { offset, bits } = findMember(checkCType("offsetOf", type), path, getTarget(target));
  if (bits === undefined) return offset;
  throw new UsageError(`'${path}' is a bit-field, so it has no offset in bytes. layoutOf gives its offset in bits.`);
}

function member(type: CType, name: string, target: Target): CFieldLayout {
  const record = resolveType(type, target);
  if (record.kind === "unsupported") throw record.error;
  if (!isRecord(record)) throw new UsageError(`'${spell(type)}' is not a struct or union, so it has no '${name}'.`);
  const members = namedMembers(record, target);
  const found = members.get(name);
  if (!found) throw new UsageError(`'${spell(type)}' has no member '${name}'.${didYouMean(name, members.keys())}`);
  return found;
}

function element(type: CType, subscript: string, target: Target): CFieldLayout {
  const array = resolveType(type, target);
  if (array.kind !== "array") throw new UsageError(`'${spell(type)}' is not an array, so it has no ${subscript}.`);
  const index = Number(subscript.slice(1, -1));
  // Old code writes a flexible array as [0].
  if (array.length && index >= array.length) throw new UsageError(`${subscript} is past the end of '${spell(type)}'.`);
  const size = sizeOf(array.element, target);
  return {
    name: undefined,
    type: array.element,
    offset: index * size,
    offsetBits: index * size * 8,
    sizeBits: size * 8,
  };
}

/** A member seen from outside its container, whose qualifiers it shares (C17 6.5.2.3). */
function within(container: CType, offset: number, inner: CFieldLayout): CFieldLayout {
  let { type } = inner;
  if (container.const) type = qualify(type, { const: true });
  if (container.volatile) type = qualify(type, { volatile: true });
  return { ...inner, type, offset: offset + inner.offset, offsetBits: offset * 8 + inner.offsetBits };
}

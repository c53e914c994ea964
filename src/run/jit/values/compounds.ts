// The codecs of structs, unions and arrays.
//
// JavaScript's view of some values is not exact: a string has no address, a number has no room for a `long double`, and
// the members of a union are views of the same bytes. So an object that holds any of these remembers the bytes that it
// last stood for. The next time that it goes to C it starts from those, and only what the user has changed is written.
import { decodeText, encodeText } from "../../../support/text.ts";
import { type Change, type Codec, expected, hasChanged, Mismatch, updated } from "./codecs.ts";
import { bytesOf, isCopied, isObject, isTypedArray } from "./kinds.ts";
import type { Loan } from "./loan.ts";
import type { Survey } from "./survey.ts";
import { type Extent, haveSameLeaves, leavesOf, overlap, type Part, writeAgreeing, writePart } from "./unions.ts";

export type Member = Part & { readonly key: string };

interface Memory {
  readonly shape: string;
  readonly bytes: Uint8Array;
  /** What each part was. For a member of a union it is its leaves, so that an edit deep inside it shows. */
  readonly values: readonly unknown[];
  /** See `Codec.renewal`. */
  readonly renewals: readonly unknown[];
}

const memories = new WeakMap<object, Memory>();

/** What differs between the kinds of compound. */
interface Layout {
  readonly size: number;
  readonly shape: string;
  readonly count: number;
  partAt(index: number): Part;
  /** One part of each type. */
  readonly samples: readonly Part[];
  /** Throws unless the value is of the right kind. */
  check(value: unknown): void;
  create(): object;
}

/** Whether the part now holds the value. A typed array may be unable to. */
function assign(object: object, key: string | number, value: unknown): boolean {
  if (isTypedArray(object) && typeof Reflect.get(object, key) !== typeof value) return false;
  return Reflect.set(object, key, value) && Object.is(Reflect.get(object, key), value);
}

function compoundCodec(layout: Layout): Codec {
  const { size, shape, count, partAt, samples } = layout;
  const lends = samples.some(({ codec }) => codec.lends);
  const isLossy = samples.some(({ codec, union }) => codec.isLossy || union !== undefined);
  const holdsObjects = samples.some(({ codec }) => codec.survey !== undefined);
  /** The indices of the members of each union. */
  const unions = new Map<Extent, number[]>();
  for (const [index, { union }] of samples.entries())
    if (union) unions.set(union, [...(unions.get(union) ?? []), index]);

  function memoryOf(object: object): Memory | undefined {
    const memory = isLossy ? memories.get(object) : undefined;
    return memory?.shape === shape ? memory : undefined;
  }

  /** A part for which `isCurrent` does not hold keeps what was remembered, so that an edit made meanwhile still shows. */
  function remember(
    object: object,
    view: DataView,
    start: number,
    loan?: Loan,
    isCurrent?: (index: number) => boolean,
  ) {
    if (!isLossy || Object.isFrozen(object)) return;
    const earlier = isCurrent && memoryOf(object);
    const [values, renewals]: unknown[][] = [[], []];
    for (let index = 0; index < count; index++) {
      const { key, codec, offset, union } = partAt(index);
      const value: unknown = Reflect.get(object, key);
      const isKept = earlier !== undefined && !isCurrent?.(index);
      values.push(isKept ? earlier.values[index] : union && value !== undefined ? leavesOf(codec, value) : value);
      renewals.push(isKept ? earlier.renewals[index] : loan && codec.renewal?.(view, start + offset, value, loan));
    }
    memories.set(object, { shape, bytes: bytesOf(view, start, size).slice(), values, renewals });
  }

  /** Writes a part that the user has not changed, if it has to be: it may be an object, or stand for lent memory. */
  function writeUnchanged(index: number, value: unknown, memory: Memory, view: DataView, start: number, loan?: Loan) {
    const renewed = isObject(value) || typeof value === "function" ? value : memory.renewals[index];
    if (renewed !== undefined) writePart(partAt(index), view, start, renewed, loan);
  }

  function writeUnion(extent: Extent, record: object, view: DataView, start: number, loan?: Loan): void {
    const members = unions.get(extent) ?? [];
    const memberAt = (index: number): unknown => Reflect.get(record, partAt(index).key);
    const given = members.filter((index) => memberAt(index) !== undefined);
    const memory = memoryOf(record);
    if (!memory || members.some((index) => memberAt(index) === undefined && memory.values[index] !== undefined)) {
      bytesOf(view, start + extent.offset, extent.size).fill(0);
      writeAgreeing(given.map(partAt), record, view, start, loan);
      return;
    }
    const isEdited = (index: number) =>
      !haveSameLeaves(leavesOf(partAt(index).codec, memberAt(index)), (memory.values[index] ?? []) as unknown[]);
    const edited = given.filter(isEdited).map(partAt);
    const others = given.filter((index) => !isEdited(index));
    for (const index of others) {
      if (partAt(index).codec.lends) writeUnchanged(index, memberAt(index), memory, view, start, loan);
    }
    writeAgreeing(edited, record, view, start, loan);
    // As in C, setting one member changes the others. Left as they were, setting one back would not show as an edit.
    for (const part of others.map(partAt)) {
      if (edited.some((each) => overlap(each, part)))
        assign(record, part.key, part.codec.read(view, start + part.offset, loan));
    }
  }

  function write(view: DataView, start: number, given: unknown, loan?: Loan): void {
    layout.check(given);
    const object = given as object;
    const memory = memoryOf(object);
    if (memory) bytesOf(view, start, size).set(memory.bytes);
    for (let index = 0; index < count; index++) {
      const part = partAt(index);
      if (part.union) continue;
      const value: unknown = Reflect.get(object, part.key);
      if (memory && Object.is(value, memory.values[index])) writeUnchanged(index, value, memory, view, start, loan);
      else writePart(part, view, start, value, loan);
    }
    for (const extent of unions.keys()) writeUnion(extent, object, view, start, loan);
    remember(object, view, start, loan);
  }

  function read(view: DataView, start: number, loan?: Loan): object {
    const object = layout.create();
    for (let index = 0; index < count; index++) {
      const { key, codec, offset } = partAt(index);
      Reflect.set(object, key, codec.read(view, start + offset, loan));
    }
    remember(object, view, start, loan);
    return object;
  }

  /** It edits the object, unless that is frozen or stands in more than one place. Then it gives a copy. */
  function update(change: Change, start: number, value: unknown): unknown {
    const { after, loan } = change;
    const isChanged = hasChanged(change, start, size);
    if (!isChanged && !lends) return value;
    if (!isObject(value)) return isChanged ? read(after, start, loan) : value;
    const changedUnions = [...unions.keys()].filter((union) => hasChanged(change, start + union.offset, union.size));
    const isShared = loan.survey.isRepeated(value);
    const current = new Set<number>();
    let object = value;
    for (let index = 0; index < count; index++) {
      const { key, codec, offset, union } = partAt(index);
      const old: unknown = Reflect.get(value, key);
      const isAbsent = old === undefined && union !== undefined;
      if (isAbsent && !changedUnions.includes(union)) continue;
      const now = isAbsent ? codec.read(after, start + offset, loan) : updated(codec, change, start + offset, old);
      if (isLossy && (!Object.is(now, old) || hasChanged(change, start + offset, codec.size))) current.add(index);
      if (Object.is(now, old)) continue;
      if (object === value && !isShared && assign(value, key, now)) continue;
      if (object === value) object = Object.assign(layout.create(), value);
      assign(object, key, now);
    }
    if (object !== value) remember(object, after, start, loan);
    else if (current.size > 0 && !isShared) remember(object, after, start, loan, (index) => current.has(index));
    return object;
  }

  function survey(value: unknown, found: Survey, isLent: boolean): void {
    if (!holdsObjects || !isObject(value)) return;
    for (let index = 0; index < count; index++) {
      const { key, codec, offset } = partAt(index);
      const part: unknown = Reflect.get(value, key);
      if (isLent && codec.leaves && isObject(part)) found.addInner(part, codec, value, offset);
      else codec.survey?.(part, found, isLent);
    }
  }

  function leaves(value: unknown): unknown[] {
    if (!isObject(value)) return [value];
    const parts = Array.from({ length: count }, (_, index) => partAt(index));
    return parts.flatMap(({ key, codec }) => leavesOf(codec, Reflect.get(value, key)));
  }

  return { size, shape, lends, isLossy, write, read, update, survey, leaves };
}

function checkLength(value: unknown, length: number): void {
  if (!(Array.isArray(value) || isTypedArray(value)) || value.length !== length)
    expected(`an array of ${length}`, value);
}

export function arrayCodec(codec: Codec, length: number, size = codec.size * length): Codec {
  const partAt = (index: number) => ({ key: index, codec, offset: index * codec.size });
  return compoundCodec({
    size,
    shape: `[${length} ${codec.shape}]`,
    count: length,
    partAt,
    samples: [partAt(0)],
    check: (value) => checkLength(value, length),
    create: () => [],
  });
}

const shapeOf = (parts: readonly Part[], size: number) =>
  `{${size} ${parts.map(({ key, offset, codec }) => `${key}@${offset} ${codec.shape}`)}}`;

/** A struct whose members have no names, as a JavaScript array. */
export function tupleCodec(parts: readonly Part[], size: number): Codec {
  return compoundCodec({
    size,
    shape: shapeOf(parts, size),
    count: parts.length,
    partAt: (index) => parts[index],
    samples: parts,
    check: (value) => checkLength(value, parts.length),
    create: () => [],
  });
}

/** A struct or union, as an object. */
export function recordCodec(members: readonly Member[], size: number): Codec {
  const names = new Set(members.map(({ key }) => key));
  const listed = () => [...names].join(", ");
  return compoundCodec({
    size,
    shape: shapeOf(members, size),
    count: members.length,
    partAt: (index) => members[index],
    samples: members,
    check(value) {
      if (!isCopied(value) || Array.isArray(value)) expected(`an object with the members ${listed()}`, value);
      const unknown = Object.keys(value).find((key) => !names.has(key));
      if (unknown !== undefined) throw new Mismatch(`has no member "${unknown}". Its members are ${listed()}`);
    },
    create: () => ({}),
  });
}

/** `char name[length]`, as a string that ends at the first NUL. One that is given as an array stays an array. */
export function charArrayCodec(elements: Codec): Codec {
  const { size } = elements;
  const read = (view: DataView, offset: number) => {
    const bytes = bytesOf(view, offset, size);
    return decodeText(bytes, 0, bytes.includes(0) ? bytes.indexOf(0) : size);
  };
  return {
    ...elements,
    isLossy: true,
    write(view, offset, value) {
      if (typeof value !== "string") return elements.write(view, offset, value);
      const text = encodeText(value);
      if (text.length > size) throw new Mismatch(`must fit in ${size} bytes, but takes ${text.length}`);
      bytesOf(view, offset, size).fill(0).set(text);
    },
    read,
    update(change, offset, value) {
      if (typeof value !== "string") return updated(elements, change, offset, value);
      return hasChanged(change, offset, size) ? read(change.after, offset) : value;
    },
  };
}

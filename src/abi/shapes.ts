// Queries on the structure of a C type, shared by several calling conventions.
import { naturalAlignOf, recordLayout, sizeOf } from "../c/layout.ts";
import { integerBits, type ResolvedType, resolveType } from "../c/resolve.ts";
import { type CField, type CRecordDefinition, type CRecordType, type CType, isInteger, isRecord } from "../c/types.ts";
import type { Target } from "../target/target.ts";

/** Whether the conventions treat `type` as an object in memory rather than as a scalar or vector. */
export function isAggregate(type: CType): boolean {
  if (type.kind === "atomic") return isAggregate(type.value);
  return isRecord(type) || type.kind === "complex" || type.kind === "array";
}

export function isNarrowInteger(type: CType, target: Target, bits: number): boolean {
  return isInteger(type) && integerBits(type, target) < bits;
}

export function isBitIntOver(type: CType, bits: number): boolean {
  return type.kind === "bitint" && type.bits > bits;
}

export function isPowerOfTwo(value: number): boolean {
  return value > 0 && 2 ** Math.round(Math.log2(value)) === value;
}

/** Whether an object of this size is exactly one of the integers of 8 to 64 bits. */
export function isRegisterSize(size: number): boolean {
  return size === 1 || size === 2 || size === 4 || size === 8;
}

/** The members of a record, and none for any other type. */
export function fieldsOf(type: CType): readonly CField[] {
  return (isRecord(type) && type.definition.fields) || [];
}

/** What is left of a type when all its array dimensions are taken away. */
export function baseElement(type: CType): CType {
  return type.kind === "array" ? baseElement(type.element) : type;
}

export function isZeroLengthArray(type: CType): boolean {
  return type.kind === "array" && (type.length === 0 || isZeroLengthArray(type.element));
}

export function isUnnamedBitField(field: CField): boolean {
  return field.bits !== undefined && field.name === undefined;
}

/** Makes a test of records that remembers its answers, so that nesting cannot make it exponential. */
export function recordTest(test: (fields: readonly CField[]) => boolean): (type: CType) => boolean {
  const known = new WeakMap<CRecordDefinition, boolean>();
  return (type) => {
    if (!isRecord(type)) return false;
    let answer = known.get(type.definition);
    if (answer === undefined) {
      answer = test(fieldsOf(type));
      known.set(type.definition, answer);
    }
    return answer;
  };
}

/** Answers about records that depend on the target, kept for the same reason. `key` tells apart other inputs. */
export class RecordMemo<T> {
  private readonly known = new WeakMap<CRecordDefinition, Map<Target, T[]>>();

  get({ definition }: CRecordType, target: Target, key: number, compute: () => T): T {
    const byTarget = this.known.get(definition) ?? new Map<Target, T[]>();
    const answers = byTarget.get(target) ?? [];
    this.known.set(definition, byTarget.set(target, answers));
    answers[key] ??= compute();
    return answers[key];
  }
}

/** Whether a record has a flexible array member, or a member that has one. */
export const hasFlexibleArray: (type: CType) => boolean = recordTest((fields) =>
  fields.some(({ type }) => (type.kind === "array" ? type.length === undefined : hasFlexibleArray(type))),
);

/** Whether a record holds no data, though it may have a size. */
export const isEmptyRecord: (type: CType) => boolean = recordTest((fields) => fields.every(isEmptyField));

export function isEmptyField(field: CField): boolean {
  const { type } = field;
  if (type.kind === "array" && type.length === undefined) return false;
  return isUnnamedBitField(field) || isZeroLengthArray(type) || isEmptyRecord(baseElement(type));
}

/** The first member of a transparent union, and any other type itself. */
export function transparentMember(type: ResolvedType, target: Target): ResolvedType {
  const first = type.kind === "union" && type.definition.transparent ? fieldsOf(type)[0] : undefined;
  return first ? resolveType(first.type, target) : type;
}

/** The one scalar or vector that fills a record, looking through nested records and arrays of one. */
export function singleElement(type: CType, target: Target): ResolvedType | undefined {
  if (!isRecord(type) || hasFlexibleArray(type)) return undefined;
  const filled = fieldsOf(type).filter((field) => !isEmptyField(field));
  if (filled.length !== 1) return undefined;
  let member = resolveType(filled[0].type, target);
  while (member.kind === "array" && member.length === 1) member = resolveType(member.element, target);
  const element = isAggregate(member) ? singleElement(member, target) : member;
  return element && sizeOf(element, target) === sizeOf(type, target) ? element : undefined;
}

/** The alignment before any attribute on the record itself, which is Arm's "natural alignment" (AAPCS64, 5.10). */
export function unadjustedAlign(type: CType, target: Target): number {
  return isRecord(type) ? recordLayout(type, target).unadjustedAlign : naturalAlignOf(type, target);
}

/** A type that is made of `count` floats or vectors of one size, with no padding. */
export interface Homogeneous {
  readonly base: CType;
  readonly count: number;
}

/** What a convention accepts as homogeneous. */
export interface HomogeneousRules {
  isBase(type: CType, target: Target): boolean;
  /** The most elements of that type. */
  limit(base: CType, target: Target): number;
  readonly skipsZeroWidthBitFields: boolean;
}

/** Finds whether `type` is a homogeneous aggregate. A lone float or vector counts as one. */
export function homogeneous(type: CType, target: Target, rules: HomogeneousRules): Homogeneous | undefined {
  let base: CType | undefined;
  let baseSize = 0;
  const counted = new Map<CRecordDefinition, number>();

  const countLeaf = (leaf: CType): number => {
    if (!rules.isBase(leaf, target)) return 0;
    const size = sizeOf(leaf, target);
    if (!base) {
      base =
        leaf.kind === "vector"
          ? { kind: "vector", element: leaf.element, length: size / sizeOf(leaf.element, target) }
          : leaf;
      baseSize = size;
    }
    return base.kind === leaf.kind && baseSize === size ? 1 : 0;
  };

  // Gives 0 for a part that spoils the whole.
  const countIn = (part: CType): number => {
    if (part.kind === "array") return (part.length ?? 0) * countIn(part.element);
    if (part.kind === "complex") return 2 * countLeaf(part.element);
    if (!isRecord(part)) return countLeaf(part);
    const count = counted.get(part.definition) ?? countMembers(part);
    counted.set(part.definition, count);
    return count;
  };

  const countMembers = (part: CRecordType): number => {
    if (hasFlexibleArray(part)) return 0;
    let total = 0;
    for (const field of fieldsOf(part)) {
      if (isZeroLengthArray(field.type)) return 0;
      if (isEmptyRecord(baseElement(field.type)) || (field.bits === 0 && rules.skipsZeroWidthBitFields)) continue;
      const count = countIn(field.type);
      if (count === 0) return 0;
      total = part.kind === "union" ? Math.max(total, count) : total + count;
    }
    return total * baseSize === sizeOf(part, target) ? total : 0;
  };

  const count = countIn(type);
  return base && count > 0 && count <= rules.limit(base, target) ? { base, count } : undefined;
}

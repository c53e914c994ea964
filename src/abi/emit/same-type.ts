import { layoutOf } from "../../c/layout.ts";
import { integerBits, isSigned } from "../../c/resolve.ts";
import {
  type CFunctionType,
  type CRecordDefinition,
  type CRecordType,
  type CType,
  isInteger,
  isRecord,
} from "../../c/types.ts";
import type { Target } from "../../target/target.ts";
import { promote } from "../classify.ts";
import { callingConventionOf } from "../conventions.ts";

/**
 * Whether an object of one type can stand for the other. Qualifiers do not count, and a record that was described
 * twice, in two headers or in code, is the same as it would be in two C files (C17 6.2.7).
 */
export function isSameType(first: CType, second: CType, target: Target): boolean {
  if (first === second) return true;
  const assumed = new Map<CRecordDefinition, CRecordDefinition>();

  const sameRecord = (a: CRecordType, b: CRecordType): boolean => {
    if (a.definition === b.definition || assumed.get(a.definition) === b.definition) return true;
    if (a.definition.tag !== b.definition.tag) return false;
    if (!a.definition.fields || !b.definition.fields) return true;
    assumed.set(a.definition, b.definition);
    const [left, right] = [layoutOf(a, target), layoutOf(b, target)];
    if (left.size !== right.size || left.fields.length !== right.fields.length) return false;
    return left.fields.every(({ name, offsetBits, bits, type }, index) => {
      const other = right.fields[index];
      const isPointer = type.kind === "pointer" && other.type.kind === "pointer";
      const isInPlace = name === other.name && offsetBits === other.offsetBits && bits === other.bits;
      return isInPlace && (isPointer || same(type, other.type));
    });
  };

  const same = (a: CType, b: CType): boolean => {
    if (a === b) return true;
    if (isInteger(a) && isInteger(b) && (a.kind === "bitint") === (b.kind === "bitint")) {
      return integerBits(a, target) === integerBits(b, target) && isSigned(a, target) === isSigned(b, target);
    }
    if (a.kind !== b.kind) return false;
    if (isRecord(a) && isRecord(b)) return sameRecord(a, b);
    if (a.kind === "float" && b.kind === "float") return a.name === b.name;
    if (a.kind === "pointer" && b.kind === "pointer") return same(a.pointee, b.pointee);
    if (a.kind === "atomic" && b.kind === "atomic") return same(a.value, b.value);
    if ("length" in a && "length" in b && a.length !== b.length) return false;
    return "element" in a && "element" in b ? same(a.element, b.element) : true;
  };
  return same(first, second);
}

/** Whether a function of one type can be called as the other. What its pointers point to does not count. */
export function areSameSignature(a: CFunctionType, b: CFunctionType, target: Target): boolean {
  const same = (left: CType, right: CType) =>
    (left.kind === "pointer" && right.kind === "pointer") || isSameType(left, right, target);
  if (!same(a.returns, b.returns)) return false;
  if (callingConventionOf(a, target) !== callingConventionOf(b, target) || a.regparm !== b.regparm) return false;
  if ([a, b].some((type) => type.noPrototype && type.params.length === 0)) return true;
  if (a.variadic !== b.variadic || a.params.length !== b.params.length) return false;
  const passed = ({ params, noPrototype }: CFunctionType, index: number) =>
    noPrototype ? promote(params[index].type, target) : params[index].type;
  return a.params.every((_, index) => same(passed(a, index), passed(b, index)));
}

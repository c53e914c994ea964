// Initialisers that run: those of local variables and compound literals.
import { copyBytes, type Place, zeroBytes } from "../../abi/emit/memory.ts";
import { isStaticConstant } from "../../c/syntax/evaluate.ts";
import type { Expression, Initializer, InitializerPart } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import { emit } from "./expressions.ts";
import type { Frame, Lvalue, Result } from "./frame.ts";
import { displaced, store } from "./lvalues.ts";

/** An initialiser with more constant parts than this is copied from a constant, in place of a store for each. */
const MOST_STORES = 8;

export function emitInitializer(f: Frame, place: Place, type: CType, parts: Initializer): void {
  const { b } = f;
  const { size, align } = f.shape(type);
  const object = type.volatile ? { ...place, volatile: true } : place;
  if (
    parts.length > MOST_STORES &&
    parts.every((part) => part.value.kind === "string" || isStaticConstant(part.constant))
  ) {
    copyBytes(b, object, { address: f.unit.data.template(type, parts), align }, size);
    return;
  }
  if (!fillsEveryByte(f, parts, size)) zeroBytes(b, object, size);
  // The parts that a range designator made share one expression, which is evaluated once.
  const values = parts.length > 1 ? new Map<Expression, Result>() : undefined;
  for (const part of parts) {
    const to = placeOf(f, object, part);
    if (part.value.kind === "string") {
      copyBytes(b, to, { address: f.unit.data.string(part.value), align: 1 }, stringBytes(f, part));
      continue;
    }
    const value = values?.get(part.value) ?? emit(f, part.value);
    values?.set(part.value, value);
    store(f, to, part.type, value);
  }
}

function stringBytes(f: Frame, { value, bits }: InitializerPart): number {
  return Math.min(f.shape(value.type).size, bits / 8);
}

function fillsEveryByte(f: Frame, parts: Initializer, size: number): boolean {
  let end = 0;
  for (const part of parts) {
    if (part.start !== end || part.isBitField) return false;
    end += part.value.kind === "string" ? stringBytes(f, part) * 8 : part.bits;
  }
  return end === size * 8;
}

function placeOf(f: Frame, object: Place, { start, bits, isBitField }: InitializerPart): Lvalue {
  const place = displaced(f, object, Math.floor(start / 8));
  return isBitField
    ? { ...place, bitRange: { size: Math.ceil(((start % 8) + bits) / 8), start: start % 8, bits } }
    : place;
}

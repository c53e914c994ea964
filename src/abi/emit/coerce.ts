// Coerces a C value to and from the IR values that carry it, for arguments and results that are not passed by address.
import type { Builder } from "../../build/builder.ts";
import { sizeOf } from "../../c/layout.ts";
import type { CType } from "../../c/types.ts";
import { Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";
import { dataLayoutOf, valueType } from "../ir-types.ts";
import type { CoerceAndExpandPassing, DirectPassing, ExpandPassing, ExtendPassing, PassingPart } from "../passing.ts";
import { isAggregate } from "../shapes.ts";
import { loadPart, loadScalar, type Place, storePart, storeScalar, targetOf, temporary } from "./memory.ts";

export type ValuePassing = DirectPassing | ExtendPassing | ExpandPassing | CoerceAndExpandPassing;

/** A scalar as an IR value, or anything as the memory that holds it. */
export type Operand = Value | Place;

/** The bytes of the object that each IR value stands for. */
export function partsOf(passing: ValuePassing, target: Target): readonly PassingPart[] {
  if ("parts" in passing) return passing.parts;
  if (passing.kind === "extend") return [{ irType: passing.irType, offset: 0 }];
  const { irType, offset } = passing;
  if (!passing.flatten || irType.kind !== "struct") return [{ irType, offset }];
  const layout = dataLayoutOf(target);
  return irType.fields.map((field, index) => ({ irType: field, offset: offset + layout.offsetOf(irType, index) }));
}

/** Whether the one IR value is the C value itself. */
export function travelsAsItself(passing: ValuePassing, target: Target): boolean {
  const { type } = passing;
  if ("parts" in passing || isAggregate(type)) return false;
  return passing.irType === valueType(type.kind === "atomic" ? type.value : type, target);
}

export function inMemory(b: Builder, operand: Operand, type: CType): Place {
  if (!(operand instanceof Value)) return operand;
  const place = temporary(b, type);
  storeScalar(b, place, type, operand);
  return place;
}

export function split(b: Builder, passing: ValuePassing, operand: Operand): Value[] {
  const target = targetOf(b);
  if (travelsAsItself(passing, target)) {
    return [operand instanceof Value ? operand : loadScalar(b, operand, passing.type)];
  }
  const place = inMemory(b, operand, passing.type);
  const size = sizeOf(passing.type, target);
  return partsOf(passing, target).map((part) => loadPart(b, place, size, part));
}

/** Puts the IR values together again. */
export function join(b: Builder, passing: ValuePassing, values: readonly Value[], name?: string): Operand {
  const target = targetOf(b);
  if (travelsAsItself(passing, target)) return values[0];
  const place = temporary(b, passing.type, name);
  const size = sizeOf(passing.type, target);
  for (const [index, { offset }] of partsOf(passing, target).entries())
    storePart(b, place, size, offset, values[index]);
  return place;
}

// The callee's side of a classification: where its arguments arrive, and where its result goes.
import type { Builder } from "../../build/builder.ts";
import { naturalAlignOf, sizeOf } from "../../c/layout.ts";
import { ptr, type StructType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { InallocaPassing, Passing } from "../passing.ts";
import type { IrRange } from "../prototype.ts";
import { join, type Operand, split, travelsAsItself } from "./coerce.ts";
import { frameField } from "./lowered-call.ts";
import { copyBytes, load, type Place, targetOf, temporary } from "./memory.ts";
import type { Lowered } from "./signature.ts";

/** Puts an argument of the function that is being built together again, from its IR parameters. */
export function receiveArgument(
  b: Builder,
  lowered: Lowered,
  passing: Passing,
  range: IrRange,
  name?: string,
): Operand {
  const target = targetOf(b);
  const values = b.function.params.slice(range.first, range.first + range.count);
  const { type } = passing;
  const isWhole = passing.kind === "indirect" || ("irType" in passing && travelsAsItself(passing, target));
  if (name !== undefined) for (const value of values) value.name = isWhole ? name : `${name}.part`;
  switch (passing.kind) {
    case "ignore":
      return temporary(b, type, name);
    case "inalloca":
      return placeInFrame(b, lowered, passing, name);
    case "indirect": {
      const place = { address: values[0], align: passing.align };
      if (!passing.realign) return place;
      const aligned = temporary(b, type, name);
      copyBytes(b, aligned, place, sizeOf(type, target));
      return aligned;
    }
    default:
      return join(b, passing, values, name);
  }
}

/** The caller's memory for the result, if that is how it is returned. */
export function resultPlace(b: Builder, lowered: Lowered): Place | undefined {
  const { result } = lowered.classification;
  if (result.kind === "inalloca") return placeInFrame(b, lowered, result);
  return result.kind === "indirect" ? { address: b.function.params[0], align: result.align } : undefined;
}

/** The operand of `ret`. A result that is returned in memory must be in its `resultPlace` by now. */
export function returnOperand(b: Builder, { classification, prototype }: Lowered, operand: Operand): Value | undefined {
  const { result } = classification;
  if (result.kind === "inalloca") return (operand as Place).address;
  if (result.kind === "indirect" || result.kind === "ignore") return undefined;
  const parts = split(b, result, operand);
  return parts.length === 1 ? parts[0] : b.aggregate(prototype.result.type as StructType, parts);
}

function placeInFrame(
  b: Builder,
  { classification, prototype }: Lowered,
  passing: InallocaPassing,
  name?: string,
): Place {
  const frame = b.function.params[prototype.inalloca as number];
  const field = frameField(b, classification.inallocaFrame as StructType, frame, passing, name);
  return passing.indirect ? { address: load(b, ptr, field), align: naturalAlignOf(passing.type, targetOf(b)) } : field;
}

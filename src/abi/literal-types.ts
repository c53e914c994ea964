// Replaces named structs with literal ones, so that a type can be pasted into IR that does not define the names.
import { arrayType, structType } from "../ir/compound-types.ts";
import { intType, type Type } from "../ir/types.ts";
import type { Target } from "../target/target.ts";
import { dataLayoutOf } from "./ir-types.ts";
import type { Classification, Passing } from "./passing.ts";

/** Nesting can double a spelling at each level. Beyond this many types, an array of the same size stands in. */
const MOST_SPELLED = 1000;

const known = new WeakMap<Type, { readonly literal: Type; readonly length: number }>();

function spelledOut(type: Type): { literal: Type; length: number } {
  if (type.kind !== "struct" && type.kind !== "array") return { literal: type, length: 1 };
  let result = known.get(type);
  if (result === undefined) {
    const parts = type.parts.map(spelledOut);
    const literals = parts.map((part) => part.literal);
    result = {
      literal:
        type.kind === "array" ? arrayType(literals[0], type.length) : structType(literals, { packed: type.packed }),
      length: parts.reduce((sum, part) => sum + part.length, 1),
    };
    known.set(type, result);
  }
  return result;
}

/** A type of the same layout with no named struct in it. */
export function literalType(type: Type, target: Target): Type {
  const { literal, length } = spelledOut(type);
  if (length <= MOST_SPELLED) return literal;
  const layout = dataLayoutOf(target);
  const word = Math.min(layout.alignOf(type), 8);
  return arrayType(intType(word * 8), layout.sizeOf(type) / word);
}

export function withLiteralTypes(classification: Classification, target: Target): Classification {
  const convert = (passing: Passing): Passing => {
    if (passing.kind !== "direct") return passing;
    const irType = passing.flatten ? spelledOut(passing.irType).literal : literalType(passing.irType, target);
    return irType === passing.irType ? passing : { ...passing, irType };
  };
  const { result, args, inallocaFrame: frame } = classification;
  const fields = frame?.fields.map((field) => literalType(field, target));
  const inallocaFrame = fields && structType(fields, { packed: true });
  return { ...classification, result: convert(result), args: args.map(convert), inallocaFrame };
}

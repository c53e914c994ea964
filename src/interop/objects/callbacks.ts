// Whether a function can be called through the pointer that it is given as.
import { areSameSignature } from "../../abi/emit/same-type.ts";
import { lower } from "../../abi/emit/signature.ts";
import { BLOCK_LITERAL } from "../../c/parse/declarators.ts";
import { spell } from "../../c/spell.ts";
import type { CType } from "../../c/types.ts";
import { IRFunction } from "../../ir/function.ts";
import { spellName } from "../../ir/spelling.ts";
import type { Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";
import { haveSameShape } from "../functions/declare.ts";
import { knownTypeOf } from "./known-types.ts";

/** Describes a function that does not fit the pointer type `to`. Gives undefined if it fits, or if that is unknown. */
export function callbackMismatch(value: Value, from: CType | undefined, to: CType, target: Target): string | undefined {
  if (to.kind !== "pointer") return undefined;
  if (to.pointee === BLOCK_LITERAL && value instanceof IRFunction) return "a function, and not a block";
  if (to.pointee.kind !== "function") return undefined;
  const wanted = to.pointee;
  const given = from ?? knownTypeOf(value);
  if (given?.kind === "pointer" && given.pointee.kind === "function") {
    return areSameSignature(given.pointee, wanted, target) ? undefined : `'${spell(given)}'`;
  }
  if (!(value instanceof IRFunction) || wanted.noPrototype) return undefined;
  const { type, callingConvention } = lower(wanted, target, []).prototype;
  const name = `@${spellName(value.name)}`;
  if (!haveSameShape(value.functionType, type)) return `${name}, which is ${value.functionType} rather than ${type}`;
  if (value.callingConvention === callingConvention) return undefined;
  return `${name}, whose convention is ${value.callingConvention} rather than ${callingConvention}`;
}

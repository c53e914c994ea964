// A lowered C signature, with everything needed to emit a declaration, a definition or a call.

import type { CFunctionType, CType } from "../../c/types.ts";
import { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import { mapped } from "../../support/lists.ts";
import type { Target } from "../../target/target.ts";
import { classifyForModule } from "../classify.ts";
import type { Classification } from "../passing.ts";
import { type AbiAttributes, lowerPrototype, NO_ATTRIBUTES, type Prototype } from "../prototype.ts";

export interface Lowered {
  readonly classification: Classification;
  readonly prototype: Prototype;
  /** Those of a call. */
  readonly attributes: AttributeList;
}

// The commonest attributes are shared objects, so most sets are made once.
const sharedSets = new WeakMap<AbiAttributes, AttributeSet>();

function setOf(attributes: AbiAttributes): AttributeSet {
  if (attributes === NO_ATTRIBUTES) return AttributeSet.empty;
  let set = sharedSets.get(attributes);
  if (!set) {
    set = AttributeSet.from(attributes);
    if (Object.isFrozen(attributes)) sharedSets.set(attributes, set);
  }
  return set;
}

/** The latest lowering of each signature, which nearly always serves its next call too. */
const latest = new WeakMap<CFunctionType, { target: Target; nonCopyable: readonly CType[]; lowered: Lowered }>();

export function lower(
  type: CFunctionType,
  target: Target,
  nonCopyable: readonly CType[],
  variadicArguments?: readonly CType[],
): Lowered {
  if (variadicArguments) return lowerAfresh(type, target, nonCopyable, variadicArguments);
  const known = latest.get(type);
  if (known?.target === target && known.nonCopyable === nonCopyable) return known.lowered;
  const lowered = lowerAfresh(type, target, nonCopyable);
  latest.set(type, { target, nonCopyable, lowered });
  return lowered;
}

/** As `lower`, without keeping the result. */
export function lowerAfresh(
  type: CFunctionType,
  target: Target,
  nonCopyable: readonly CType[],
  variadicArguments?: readonly CType[],
): Lowered {
  const classification = classifyForModule(type, target, { nonCopyable, variadicArguments });
  const prototype = lowerPrototype(classification, target);
  const { noreturn, returnsTwice } = type;
  const own =
    noreturn || returnsTwice ? AttributeSet.from({ noreturn, returns_twice: returnsTwice }) : AttributeSet.empty;
  const params = mapped(prototype.params, ({ attributes }) => setOf(attributes));
  return { classification, prototype, attributes: new AttributeList(own, setOf(prototype.result.attributes), params) };
}

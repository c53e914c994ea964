// A C signature with everything that a declaration, a definition and a call need of it.
import type { CFunctionType, CType } from "../../c/types.ts";
import { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Target } from "../../target/target.ts";
import { classify } from "../classify.ts";
import type { Classification } from "../passing.ts";
import { type AbiAttributes, lowerPrototype, type Prototype } from "../prototype.ts";

export interface Lowered {
  readonly classification: Classification;
  readonly prototype: Prototype;
  /** Those of a call. */
  readonly attributes: AttributeList;
}

/** How C knows a function. */
export interface CSignature {
  /** Its name in C, which a calling convention or an `asm` label may have changed in the module. */
  readonly name: string;
  /** Its C type. */
  readonly type: CFunctionType;
}

/** A signature with the records that were not to be copied when it was lowered. */
export interface RecordedSignature extends CSignature {
  readonly nonCopyable: readonly CType[];
}

export const signatures = new WeakMap<IRFunction, RecordedSignature>();

/** The C signature of a function that was declared, called or defined through `importC`. */
export function cSignatureOf(fn: IRFunction): CSignature | undefined {
  const signature = signatures.get(fn);
  return signature && { name: signature.name, type: signature.type };
}

// The commonest attributes are shared objects, so most sets are made once.
const sharedSets = new WeakMap<AbiAttributes, AttributeSet>();

function setOf(attributes: AbiAttributes): AttributeSet {
  if (!Object.isFrozen(attributes)) return AttributeSet.from(attributes);
  let set = sharedSets.get(attributes);
  if (!set) {
    set = AttributeSet.from(attributes);
    sharedSets.set(attributes, set);
  }
  return set;
}

export function lower(
  type: CFunctionType,
  target: Target,
  nonCopyable: readonly CType[],
  variadicArguments?: readonly CType[],
): Lowered {
  const classification = classify(type, target, { nonCopyable, variadicArguments });
  const prototype = lowerPrototype(classification, target);
  const { noreturn, returnsTwice } = type;
  const own =
    noreturn || returnsTwice ? AttributeSet.from({ noreturn, returns_twice: returnsTwice }) : AttributeSet.empty;
  const params = prototype.params.map(({ attributes }) => setOf(attributes));
  return { classification, prototype, attributes: new AttributeList(own, setOf(prototype.result.attributes), params) };
}

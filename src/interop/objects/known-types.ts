// An IR value says less than a C value does: it has no sign, and a pointer has no pointee. So we remember the C type of
// each value that the library hands out, and can convert it as C would when it comes back.

import { signatures } from "../../abi/emit/recorded.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import type { Builder } from "../../build/builder.ts";
import type { CType } from "../../c/types.ts";
import { ConstantFloat, ConstantInt } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import { Constant, type Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";

/** Null stands for a value with two types, such as the address of a record and of its first member. */
const knownTypes = new WeakMap<Value, CType | null>();

/** The C type of a value that came from C. */
export function knownTypeOf(value: Value): CType | undefined {
  if (!(value instanceof IRFunction)) return knownTypes.get(value) ?? undefined;
  const signature = signatures.get(value);
  return signature && { kind: "pointer", pointee: signature.type };
}

/** Gives a value its C type. A number comes back as a copy, since equal constants may be one object. */
export function withKnownType<V extends Value>(value: V, type: CType, target: Target): V {
  if (value.kind === "zero" || value.kind === "undef" || value.kind === "poison") return value;
  const own = (ownCopy(value) ?? value) as V;
  const earlier = knownTypes.get(own);
  if (earlier === undefined || (earlier !== null && isVoidPointer(earlier))) knownTypes.set(own, type);
  else if (earlier !== null && !isVoidPointer(type) && !isSameType(earlier, type, target)) knownTypes.set(own, null);
  return own;
}

/** Gives its C type to a value that was computed from `inputs`, and that is one of them if a cast took no code. */
export function withDerivedType(b: Builder, value: Value, type: CType, inputs: readonly unknown[]): Value {
  const target = b.module.target as Target;
  if (value instanceof Constant || !inputs.includes(value)) return withKnownType(value, type, target);
  const earlier = knownTypeOf(value);
  return earlier && isSameType(earlier, type, target) ? value : withKnownType(b.freeze(value), type, target);
}

function ownCopy(value: Value): Value | undefined {
  if (value instanceof ConstantInt) return new ConstantInt(value.type, value.raw);
  return value instanceof ConstantFloat ? new ConstantFloat(value.type, value.bits) : undefined;
}

function isVoidPointer(type: CType): boolean {
  return type.kind === "pointer" && type.pointee.kind === "void";
}

// The hidden argument of a `pass_object_size` parameter.

import { targetOf } from "../../abi/emit/memory.ts";
import type { Builder } from "../../build/builder.ts";
import { sizeOf } from "../../c/layout.ts";
import type { CParameter } from "../../c/types.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { Instruction } from "../../ir/instruction.ts";
import { i1, i8, intType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { CObject } from "../objects/object.ts";

/** The sizes that the parameters of definitions came with. */
export const receivedSizes = new WeakMap<Value, { readonly mode: number; readonly size: Value }>();

/** Bit 0 of a mode asks for the nearest member in place of the whole object, and bit 1 for a lower bound. */
const MEMBER = 1;
const LOWER_BOUND = 2;

/** A whole object's upper bound is also one for its member, and a member's lower bound is one for the whole. */
function servesFor(known: number, wanted: number): boolean {
  return known === wanted || (known === 0 && wanted === 1) || (known === 3 && wanted === 2);
}

/** The bytes from a pointer to the end of its object, where that is on the stack and the offset is constant. */
function bytesLeft(b: Builder, pointer: Value): bigint | undefined {
  let offset = 0n;
  for (let at = pointer; at instanceof Instruction; at = at.operand(0)) {
    const amount = at.operands.at(-1);
    if (!(amount instanceof ConstantInt)) return undefined;
    if (at.opcode === "alloca") {
      const size = amount.unsigned * BigInt(b.module.dataLayout.sizeOf(at.elementType));
      return offset >= 0n && offset <= size ? size - offset : 0n;
    }
    if (at.opcode !== "getelementptr" || at.elementType !== i8) return undefined;
    offset += amount.signed;
  }
  return undefined;
}

export function objectSizeArgument(b: Builder, param: CParameter, input: unknown, pointer: Value): Value {
  const target = targetOf(b);
  const sizeType = intType(target.pointerBits);
  const mode = param.passObjectSize ?? 0;
  const received = receivedSizes.get(pointer);
  if (received && servesFor(received.mode, mode)) return received.size;

  const array = input instanceof CObject && input.type.kind === "array" && input.type.length ? input.type : undefined;
  if (mode & MEMBER && array) return sizeType.const(sizeOf(array, target));
  const left = mode === (MEMBER | LOWER_BOUND) ? undefined : bytesLeft(b, pointer);
  if (left !== undefined) return sizeType.const(left);
  // LLVM knows nothing of members, so the only lower bound that it could promise for one is 0.
  if (mode === (MEMBER | LOWER_BOUND)) return sizeType.const(0);
  const flags = [Boolean(mode & LOWER_BOUND), true, param.dynamicObjectSize === true].map((flag) => i1.const(flag));
  return b.intrinsic("objectsize", [pointer, ...flags], { returns: sizeType });
}

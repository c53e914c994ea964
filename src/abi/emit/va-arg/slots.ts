// `va_arg` for arguments stored consecutively in memory, which is all that most targets need.
import type { Builder } from "../../../build/builder.ts";
import { sizeOf } from "../../../c/layout.ts";
import type { CType } from "../../../c/types.ts";
import { ptr } from "../../../ir/types.ts";
import type { Value } from "../../../ir/value.ts";
import { alignTo } from "../../../support/alignment.ts";
import { valueType } from "../../ir-types.ts";
import type { Passing } from "../../passing.ts";
import { load, type Place, store, targetOf } from "../memory.ts";

/** Finds the next argument, and moves the list past it. Only a scalar may come as a value. */
export type Fetcher = (b: Builder, list: Place, passing: Passing) => Place | Value;

/** Whether the list holds the object's address in place of the object. */
export function isByAddress(passing: Passing): passing is Passing & { kind: "indirect" } {
  return passing.kind === "indirect" && !passing.byval;
}

/** Takes `size` bytes, in whole slots, from the area that `cursor` points to. */
export function takeSlots(b: Builder, cursor: Place, size: number, slot: number, align = slot): Place {
  let address: Value = load(b, ptr, cursor);
  if (align > slot) {
    const mask = b.module.dataLayout.indexType().const(-align);
    address = b.intrinsic("ptrmask", [b.ptrAdd(address, align - 1), mask]);
  }
  store(b, b.ptrAdd(address, alignTo(size, slot), { inbounds: true }), cursor);
  return { address, align: Math.max(align, slot) };
}

/** The object whose address lies at a place. */
export function follow(b: Builder, place: Place, { align }: { readonly align: number }): Place {
  return { address: load(b, ptr, place), align };
}

/** The next argument of a little-endian list that is one pointer. */
export function nextInSlots(b: Builder, cursor: Place, passing: Passing, align?: number): Place {
  const target = targetOf(b);
  const slot = target.dataModel.pointerSize;
  if (isByAddress(passing)) return follow(b, takeSlots(b, cursor, slot, slot), passing);
  return takeSlots(b, cursor, sizeOf(passing.type, target), slot, align);
}

/** One of two places, as a test decides at run time. */
export function eitherPlace(b: Builder, condition: Value, ifTrue: () => Place, ifFalse: () => Place): Place {
  let align = Number.POSITIVE_INFINITY;
  const arm = (emit: () => Place) => () => {
    const place = emit();
    align = Math.min(align, place.align);
    return place.address;
  };
  const address = b.ifValue(condition, arm(ifTrue), arm(ifFalse), "vaarg.address");
  return { address, align };
}

/** A scalar, read by LLVM's own instruction. */
export function byInstruction(b: Builder, list: Place, type: CType): Value {
  return b.vaArg(list.address, valueType(type, targetOf(b)));
}

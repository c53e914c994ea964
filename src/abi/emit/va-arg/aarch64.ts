// AAPCS64, appendix "Variable argument lists", and Apple's "Writing ARM64 code for Apple platforms".
import type { Builder } from "../../../build/builder.ts";
import { naturalAlignOf } from "../../../c/layout.ts";
import { i32, i128, ptr, type Type } from "../../../ir/types.ts";
import type { Value } from "../../../ir/value.ts";
import { alignTo } from "../../../support/alignment.ts";
import type { Passing } from "../../passing.ts";
import { isAggregate } from "../../shapes.ts";
import { isIllegalVector } from "../../targets/aarch64.ts";
import { copyBytes, load, offsetPlace, type Place, store, targetOf, temporary } from "../memory.ts";
import { byInstruction, eitherPlace, follow, isByAddress, nextInSlots, takeSlots } from "./slots.ts";

/** For each kind of register: where the list has the end of their save area and its count, and the size of one. */
const GENERAL = { top: 8, counter: 24, size: 8 };
const VECTOR = { top: 16, counter: 28, size: 16 };

export function fetchAapcs64(b: Builder, list: Place, passing: Passing): Place {
  const target = targetOf(b);
  const layout = b.module.dataLayout;
  const irType: Type = "irType" in passing ? passing.irType : ptr;
  const [element, count] = irType.kind === "array" ? [irType.element, irType.length] : [irType, 1];
  const bank = element.kind === "float" || element.kind === "vector" ? VECTOR : GENERAL;
  const [size, elementSize] = [layout.sizeOf(irType), layout.sizeOf(element)];
  const align = (passing.kind === "direct" && passing.alignStack) || layout.alignOf(irType);
  const needed = bank === VECTOR ? count * VECTOR.size : alignTo(size, GENERAL.size);
  /** A narrow value is in the low bits of its slot, which on a big-endian target come last. */
  const within = (slot: Place, slotSize: number, valueSize: number) =>
    target.bigEndian && valueSize < slotSize ? offsetPlace(b, slot, slotSize - valueSize) : slot;

  // The count is negative while registers are left. Once an argument has not fitted, it stays at or above 0.
  const counter = offsetPlace(b, list, bank.counter);
  const before = load(b, i32, counter);
  const start = bank === GENERAL && align > 8 ? b.and(b.add(before, 15), -16) : before;
  const end = b.add(start, needed);
  const isAnyLeft = b.icmp("slt", before, 0);
  store(b, b.select(isAnyLeft, end, before), counter);

  const fromRegisters = (): Place => {
    const first = { address: b.ptrAdd(load(b, ptr, offsetPlace(b, list, bank.top)), start), align: 8 };
    if (bank === GENERAL || irType.kind !== "array") return within(first, bank.size, size);
    const copy = temporary(b, passing.type, "vaarg.registers");
    for (let index = 0; index < count; index++) {
      const register = within(offsetPlace(b, first, index * VECTOR.size), VECTOR.size, elementSize);
      copyBytes(b, offsetPlace(b, copy, index * elementSize), register, elementSize);
    }
    return copy;
  };
  const fromStack = (): Place => {
    const slot = takeSlots(b, list, size, 8, align);
    return irType.kind === "array" ? slot : within(slot, 8, size);
  };
  const place = eitherPlace(b, b.and(isAnyLeft, b.icmp("sle", end, 0)), fromRegisters, fromStack);
  return isByAddress(passing) ? follow(b, place, passing) : place;
}

/** Every variadic argument is on the stack. The back end widens a lone scalar, so it is left to read one too. */
export function fetchApple(b: Builder, list: Place, passing: Passing): Place | Value {
  const target = targetOf(b);
  const { type } = passing;
  if (passing.kind !== "indirect" && !isAggregate(type) && !isIllegalVector(type, target))
    return byInstruction(b, list, type);
  if (!("irType" in passing)) return nextInSlots(b, list, passing);
  // LLVM's callers align a record of several floats or vectors only to a slot, whatever Clang's `va_arg` expects.
  const { irType } = passing;
  if (irType.kind === "array" && irType.length > 1) return nextInSlots(b, list, passing);
  const align = b.module.dataLayout.alignOf(irType);
  return nextInSlots(b, list, passing, irType.kind === "array" ? Math.min(align, naturalAlignOf(type, target)) : align);
}

/** Microsoft's list runs through the saved integer registers, where a 16-byte integer starts at an even one. */
export function fetchMicrosoft(b: Builder, list: Place, passing: Passing): Place {
  return nextInSlots(b, list, passing, "irType" in passing && passing.irType === i128 ? 16 : undefined);
}

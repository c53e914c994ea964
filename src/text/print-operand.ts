// Most of a module's text is types and operands, so these are `put` functions: see byte-writer.ts. What is not common
// they leave to the printer's methods, and then make room afresh. Each class of value has its own branch, so that V8
// sees one shape at each property access.

import { Block } from "../ir/block.ts";
import { ConstantInt } from "../ir/constants.ts";
import { Argument, type IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { i1, type Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { putDigits, putLiteral } from "../support/byte-writer.ts";
import type { Printer } from "./printer.ts";

export const PERCENT = 0x25;

/** Like `putLiteral`, it leaves a space at the position that it gives. */
export function putType(printer: Printer, at: number, type: Type): number {
  const { literal } = type;
  return literal === null ? putAnyType(printer, at, type) : putLiteral(printer.view, at, literal);
}

function putAnyType(printer: Printer, start: number, type: Type): number {
  const { out } = printer;
  out.position = start;
  printer.type(type);
  const at = out.reserve();
  printer.view.setUint8(at, 0x20);
  return at;
}

/** Puts an operand, after its type if `isTyped`. */
export function putOperand(printer: Printer, start: number, value: Value, isTyped: boolean): number {
  let type: Type;
  let slot = -1;
  let owner: IRFunction | undefined;
  let number: number | bigint = -1;
  if (value instanceof Instruction) {
    ({ type, slot } = value);
    owner = value.block?.function;
  } else if (value instanceof Block) {
    ({ type, slot } = value);
    if (value.isPlaced) owner = value.function;
  } else if (value instanceof ConstantInt) {
    type = value.type;
    if (type !== i1) number = value.raw;
  } else if (value instanceof Argument) {
    ({ type, slot } = value);
    owner = value.function;
  } else type = value.type;

  const at = isTyped ? putType(printer, start, type) + 1 : start;
  if (owner !== undefined && owner === printer.function) return putLocal(printer, at, value, slot);
  const isSmall = typeof number === "number" && number >= 0 && number <= 0x7fffffff;
  return isSmall ? putDigits(printer.view, at, (number as number) | 0) : putAnyOperand(printer, at, value);
}

/** Puts a value of the current function. */
export function putLocal(printer: Printer, at: number, value: Value, slot: number): number {
  const { view } = printer;
  view.setUint8(at, PERCENT);
  if (slot >= 0) return putDigits(view, at + 1, slot);
  const length = printer.localNames.put(view, at + 1, slot);
  return length > 0 ? at + 1 + length : putAnyOperand(printer, at, value);
}

function putAnyOperand(printer: Printer, at: number, value: Value): number {
  printer.out.position = at;
  printer.operand(value);
  return printer.out.reserve();
}

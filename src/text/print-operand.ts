// Most of a module's text is types and operands, so these are `put` functions: see byte-writer.ts. What is not common
// they leave to the printer's methods, and then make room afresh. Each class of value has its own branch, so that V8
// sees one shape at each property access.

import { Block } from "../ir/block.ts";
import { ConstantInt } from "../ir/constants.ts";
import { Argument } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { i1, type Type } from "../ir/types.ts";
import { typeOf } from "../ir/typing.ts";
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

/** Puts an operand after its type. */
export function putTyped(printer: Printer, at: number, value: Value): number {
  return putOperand(printer, putType(printer, at, typeOf(value)) + 1, value);
}

export function putOperand(printer: Printer, at: number, value: Value): number {
  if (value instanceof Instruction) {
    const { block } = value;
    if (block !== undefined && block.function === printer.function) return putLocal(printer, at, value, value.slot);
  }
  return putOtherOperand(printer, at, value);
}

function putOtherOperand(printer: Printer, at: number, value: Value): number {
  if (value instanceof ConstantInt) {
    const { raw } = value;
    const isPlain = typeof raw === "number" && raw >= 0 && raw <= 0x7fffffff && value.type !== i1;
    if (isPlain) return putDigits(printer.view, at, raw | 0);
  } else if (value instanceof Argument && value.function === printer.function) {
    return putLocal(printer, at, value, value.slot);
  }
  return putAnyOperand(printer, at, value);
}

/** Puts an operand that is most likely a block. */
export function putBlock(printer: Printer, at: number, value: Value): number {
  const isPlain = value instanceof Block && value.function === printer.function && value.isPlaced;
  return isPlain ? putLocal(printer, at, value, value.slot) : putAnyOperand(printer, at, value);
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

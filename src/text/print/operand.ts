// Most of a module's text is types and operands, so these are `put` functions: see byte-writer.ts. What is not common
// they leave to the printer's methods, and then make room afresh. Each class of value has its own branch, so that V8
// sees one shape at each property access.

import type { Label } from "../../analysis/local-names.ts";
import { Block } from "../../ir/block.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { Instruction } from "../../ir/instruction.ts";
import { i1, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { type Literal, putDigits, putLiteral, SHORT_TEXT } from "../../support/byte-writer.ts";
import type { Step } from "./line-layouts.ts";
import type { Printer } from "./printer.ts";

export const PERCENT = 0x25;

/** Like `putLiteral`, it leaves a space at the position that it gives. */
export function putType(printer: Printer, at: number, type: Type): number {
  const literal = printer.typeLiteral(type);
  return literal.length > SHORT_TEXT ? putLongType(printer, at, type) : putLiteral(printer.view, at, literal);
}

function putLongType(printer: Printer, start: number, type: Type): number {
  const { out } = printer;
  out.position = start;
  printer.type(type);
  const at = out.reserve();
  printer.view.setUint8(at, 0x20);
  return at;
}

/**
 * Puts operands, given as an instruction holds them, in the steps of a layout. It is one long loop because V8 would
 * leave some of the calls between smaller functions, and those cost as much as the work.
 */
export function putOperands(
  printer: Printer,
  start: number,
  firstStep: Step,
  first: Value,
  second: Value | null,
  rest: Instruction["rest"],
): number {
  const { view, locals } = printer;
  const count = second === null ? 1 : rest === null ? 2 : Array.isArray(rest) ? 2 + rest.length : 3;
  let at = start;
  for (let index = 0, step = firstStep; index < count; index++, step = step.next) {
    let value = index === 0 ? first : (second as Value);
    if (index > 1) {
      value = Array.isArray(rest) ? rest[index - 2] : (rest as Value);
      at = printer.out.reserveAt(at);
    }
    view.setFloat64(at, step.lead.firstWord, true);
    at += step.lead.length;

    let type: Type;
    let label: Label<Literal> | undefined;
    let number: number | bigint = -1;
    if (value instanceof Instruction) {
      type = value.type;
      label = locals.ofResult(value);
    } else if (value instanceof Block) {
      type = value.type;
      label = locals.ofBlock(value);
    } else if (value instanceof ConstantInt) {
      type = value.type;
      if (type !== i1) number = value.raw;
    } else type = value.type;

    if (step.isTyped) at = putType(printer, at, type) + 1;
    if (typeof number === "number" && number >= 0 && number <= 0x7fffffff) at = putDigits(view, at, number | 0);
    else at = putValue(printer, at, value, label);
  }
  return at;
}

/** Puts any operand. It is quick for a local value whose label is given. */
export function putValue(printer: Printer, at: number, value: Value, label: Label<Literal> | undefined): number {
  if (label === undefined) return putAnyOperand(printer, at, value);
  const { view } = printer;
  view.setUint8(at, PERCENT);
  if (typeof label === "number") return putDigits(view, at + 1, label);
  return label.length > SHORT_TEXT ? putAnyOperand(printer, at, value) : putLiteral(view, at + 1, label);
}

function putAnyOperand(printer: Printer, at: number, value: Value): number {
  printer.out.position = at;
  printer.operand(value);
  return printer.out.reserve();
}

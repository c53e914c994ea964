// An instruction's line. These are `put` functions (see byte-writer.ts): a line has room for a few operands, and a loop
// over more makes room for each.

import { NONE } from "../../analysis/numbering.ts";
import type { CallSite } from "../../ir/call-site.ts";
import { formatCallingConvention } from "../../ir/calling-conventions.ts";
import { ConstantInt } from "../../ir/constants.ts";
import type { Extras, Instruction } from "../../ir/instruction.ts";
import { ALIGN_MASK, ALIGN_SHIFT, ORDERING_MASK } from "../../ir/instruction-bits.ts";
import { type DebugRecord, MetadataNode } from "../../ir/metadata.ts";
import { i32, ptr, type Type, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { Literal, putDigits, putLiteral } from "../../support/byte-writer.ts";
import { findHead } from "./line-layouts.ts";
import { putOperands, putType, putValue } from "./operand.ts";
import { type FormPrinter, OTHER_PRINTERS, printBundles, printDestinations } from "./other-forms.ts";
import { COMMA, NEWLINE, type Printer } from "./printer.ts";

/** The bytes of two spaces, and of ` = `. */
const INDENT = 0x2020;
const EQUALS = 0x203d20;
const DBG = new Literal(", !dbg !");
const OPEN = 0x28;
const CLOSE = 0x29;

const RECORD_OPENINGS: Readonly<Record<DebugRecord["kind"], Literal>> = {
  declare: new Literal("    #dbg_declare("),
  declare_value: new Literal("    #dbg_declare_value("),
  value: new Literal("    #dbg_value("),
  assign: new Literal("    #dbg_assign("),
  label: new Literal("    #dbg_label("),
};

/** Puts an instruction's line, without its debug records or the newline. */
export function putInstruction(printer: Printer, start: number, instruction: Instruction): number {
  const { view, tables } = printer;
  const { type, variant, first } = instruction;
  const { info, bits } = variant;
  view.setInt16(start, INDENT, true);
  let at = start + 2;
  if (type !== voidType) {
    at = putValue(printer, at, instruction, printer.locals.ofResult(instruction)) + 3;
    view.setInt32(at - 3, EQUALS, true);
  }
  at = putLiteral(view, at, findHead(tables, variant));

  const layout = tables.layouts[info.index];
  if (layout === undefined || first === null || (bits & ORDERING_MASK) !== 0) {
    at = putWithoutLayout(printer, at, instruction);
  } else {
    if (layout.opensWith !== undefined) {
      at = putType(printer, at, layout.opensWith === "result" ? type : (variant.detail as Type));
    }
    at = putOperands(printer, at, layout.step, first, instruction.second, instruction.rest);
    at = putLiteral(view, at, layout.close ?? tables.alignments[(bits & ALIGN_MASK) >> ALIGN_SHIFT]);
    if (info.form === "cast") at = putType(printer, at, type);
  }
  return instruction.notes === null ? at : putNotes(printer, at, instruction.notes);
}

function putWithoutLayout(printer: Printer, at: number, instruction: Instruction): number {
  const { form } = instruction.info;
  if (form === "call") return putCall(printer, at, instruction);
  if (form === "alloca") return putAlloca(printer, at, instruction);
  return putBy(printer, at, OTHER_PRINTERS[form] as FormPrinter, instruction);
}

/** Puts what `print` writes through the printer's methods. */
function putBy<T>(printer: Printer, at: number, print: (printer: Printer, subject: T) => void, subject: T): number {
  printer.out.position = at;
  print(printer, subject);
  return printer.out.reserve();
}

function printText({ out }: Printer, text: string): void {
  out.ascii(text);
}

function putAlloca(printer: Printer, start: number, { first, type, variant }: Instruction): number {
  const { view, tables } = printer;
  let at = putType(printer, start, variant.detail as Type);
  const isSingle = first instanceof ConstantInt && first.raw === 1 && first.type === i32;
  if (!isSingle) at = putOperands(printer, at, tables.nextTyped, first as Value, null, null);
  at = putLiteral(view, at, tables.alignments[(variant.bits & ALIGN_MASK) >> ALIGN_SHIFT]);
  return type === ptr ? at : putBy(printer, at, printText, `, addrspace(${type.addressSpace})`);
}

function putCall(printer: Printer, start: number, call: Instruction): number {
  const { out, view } = printer;
  const { functionType, argumentCount, callingConvention, attributes, tail, bundles } = call.detail as CallSite;
  const callee = call.first as Value;
  out.position = start;
  if (callingConvention !== "ccc") out.ascii(`${formatCallingConvention(callingConvention)} `);
  printer.attributes(attributes.result);
  const { addressSpace } = callee.type;
  if (addressSpace || printer.module?.workingLayout.programAddressSpace) out.ascii(`addrspace(${addressSpace}) `);
  out.position = putType(printer, out.reserve(), functionType.variadic ? functionType : functionType.returns) + 1;
  printer.operand(callee);

  let at = out.reserve();
  view.setUint8(at++, OPEN);
  for (let index = 0; index < argumentCount; index++) {
    const argument = call.operandAt(index + 1) as Value;
    if (index > 0) at = putLiteral(view, out.reserveAt(at), COMMA);
    at = putType(printer, at, argument.type) + 1;
    if (index < attributes.params.length) {
      out.position = at;
      printer.attributes(attributes.params[index]);
      at = out.reserve();
    }
    at = putOperands(printer, at, printer.tables.bare, argument, null, null);
  }
  out.position = at;
  if (tail === "musttail" && printer.locals.owner?.functionType.variadic)
    out.ascii(argumentCount > 0 ? ", ..." : "...");
  out.byte(CLOSE);
  printer.attributeGroup(attributes.function);
  if (bundles.length > 0) printBundles(printer, call);
  if (call.info.terminator) printDestinations(printer, call);
  return out.reserve();
}

export function printDebugRecords(printer: Printer, records: readonly DebugRecord[]): void {
  const out = printer.out;
  for (let at = 0; at < records.length; at++) {
    const { kind, operands } = records[at];
    out.literal(RECORD_OPENINGS[kind]);
    for (let index = 0; index < operands.length; index++) {
      if (index > 0) out.literal(COMMA);
      printer.metadata(operands[index]);
    }
    out.byte(CLOSE);
    out.byte(NEWLINE);
  }
}

/** Writes an instruction's line, without its debug records or the newline. */
export function printInstruction(printer: Printer, instruction: Instruction): void {
  printer.out.position = putInstruction(printer, printer.out.reserve(), instruction);
}

function putNotes(printer: Printer, start: number, notes: MetadataNode | Extras): number {
  if (notes instanceof MetadataNode) return putLocation(printer, start, notes);
  const at = notes.location === undefined ? start : putLocation(printer, start, notes.location);
  return notes.attachments.length === 0 ? at : putBy(printer, at, printAttachments, notes);
}

function putLocation(printer: Printer, start: number, location: MetadataNode): number {
  const number = printer.nodes.numberOf(location);
  const at = putLiteral(printer.view, start, DBG);
  // Only a wrong location, such as a DIExpression, is written in place.
  return number === NONE ? putBy(printer, at - 1, printNode, location) : putDigits(printer.view, at, number);
}

function printNode(printer: Printer, node: MetadataNode): void {
  printer.node(node);
}

function printAttachments(printer: Printer, { attachments }: Extras): void {
  printer.attachments(attachments, ", ");
}

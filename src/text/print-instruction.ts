// An instruction's line. These are `put` functions (see byte-writer.ts): a line has room for a few operands, and a loop
// over more makes room for each.

import { formatCallingConvention } from "../ir/calling-conventions.ts";
import { ConstantInt } from "../ir/constants.ts";
import {
  ALIGN_MASK,
  ALIGN_SHIFT,
  type CallSite,
  FLAG_MASK,
  type Instruction,
  ORDERING_MASK,
} from "../ir/instruction.ts";
import type { DebugRecord } from "../ir/metadata.ts";
import { FLOAT_PREDICATES, flagsOf, INT_PREDICATES, OPCODES, type OpcodeInfo } from "../ir/opcodes.ts";
import { i32, ptr, type Type, voidType } from "../ir/types.ts";
import { typeOf } from "../ir/typing.ts";
import type { Value } from "../ir/value.ts";
import { Literal, putLiteral } from "../support/byte-writer.ts";
import { putBlock, putLocal, putOperand, putType, putTyped } from "./print-operand.ts";
import { printBundles, printDestinations, printOrdering, RARE_FORM_PRINTERS, type RareForm } from "./print-rare.ts";
import { COMMA, NEWLINE, type Printer } from "./printer.ts";

const INDENT = new Literal("  ");
const EQUALS = new Literal(" = ");
const TO = new Literal(" to ");
const LABEL = new Literal("label ");
const DBG = new Literal(", !dbg ");
const PHI_FIRST = new Literal(" [ ");
const PHI_NEXT = new Literal(" ], [ ");
const PHI_END = new Literal(" ]");
const NO_SLOT = -1;
const OPEN = 0x28;
const CLOSE = 0x29;

/** By the alignment's part of `Instruction.bits`. */
const ALIGNMENTS = Array.from({ length: 34 }, (_, code) => new Literal(code === 0 ? "" : `, align ${2 ** (code - 1)}`));
const PREDICATES = new Map([...INT_PREDICATES, ...FLOAT_PREDICATES].map((name) => [name, new Literal(`${name} `)]));

/** The opcode and what stands with it, and a space if an operand follows. */
function spellHead(info: OpcodeInfo, bits: number): Literal {
  const isAtomic = (bits & ORDERING_MASK) !== 0 && (info.form === "load" || info.form === "store");
  const flags = info.form === "landingpad" ? [] : flagsOf(info, bits);
  const words = [info.name, ...(isAtomic ? ["atomic"] : []), ...flags];
  return new Literal(words.join(" ") + (info.form === "fence" || info.form === "unreachable" ? "" : " "));
}

const PLAIN_HEADS = Object.values(OPCODES).map((info) => spellHead(info, 0));
const flaggedHeads = new Map<number, Literal>();

function flaggedHead(info: OpcodeInfo, bits: number): Literal {
  const key = ((bits & FLAG_MASK) << 8) | (info.index << 1) | ((bits & ORDERING_MASK) === 0 ? 0 : 1);
  let head = flaggedHeads.get(key);
  if (head === undefined) {
    head = spellHead(info, bits);
    flaggedHeads.set(key, head);
  }
  return head;
}

/** Puts an instruction's line, without its debug records or the newline. */
export function putInstruction(printer: Printer, start: number, instruction: Instruction): number {
  const { view } = printer;
  const { type } = instruction;
  const { info, bits } = instruction.variant;
  const first = instruction.first as Value;
  const second = instruction.second as Value;
  let at = putLiteral(view, start, INDENT);
  if (type !== voidType) {
    const slot = instruction.block === undefined ? NO_SLOT : instruction.slot;
    at = putLiteral(view, putLocal(printer, at, instruction, slot), EQUALS);
  }
  if (info.form === "call") at = putTailMarker(printer, at, instruction.detail as CallSite);
  const isPlain = (bits & (FLAG_MASK | ORDERING_MASK)) === 0;
  at = putLiteral(view, at, isPlain ? PLAIN_HEADS[info.index] : flaggedHead(info, bits));

  // By how common they are, since a switch on strings tries its cases in turn.
  switch (info.form) {
    case "binary":
      at = putOperand(printer, putLiteral(view, putTyped(printer, at, first), COMMA), second);
      break;
    case "load":
      at = putAccess(printer, putType(printer, at, type), first, instruction);
      break;
    case "store":
      at = putAccess(printer, putTyped(printer, at, first), second, instruction);
      break;
    case "br":
      at = putBranch(printer, at, instruction);
      break;
    case "call":
      at = putCall(printer, at, instruction);
      break;
    case "getelementptr":
      at = putGep(printer, at, instruction);
      break;
    case "compare":
      at = putLiteral(view, at, PREDICATES.get(instruction.predicate) as Literal);
      at = putOperand(printer, putLiteral(view, putTyped(printer, at, first), COMMA), second);
      break;
    case "cast":
      at = putType(printer, putLiteral(view, putTyped(printer, at, first), TO), type);
      break;
    case "phi":
      at = putPhi(printer, at, instruction);
      break;
    case "alloca":
      at = putAlloca(printer, at, instruction);
      break;
    case "ret":
      at = first === null ? putType(printer, at, voidType) : putTyped(printer, at, first);
      break;
    default:
      at = putBy(printer, at, RARE_FORM_PRINTERS[info.form satisfies RareForm], instruction);
  }
  return instruction.notes === null ? at : putBy(printer, at, printNotes, instruction);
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

function putAlignment({ view }: Printer, at: number, { variant }: Instruction): number {
  return putLiteral(view, at, ALIGNMENTS[(variant.bits & ALIGN_MASK) >> ALIGN_SHIFT]);
}

/** Puts a load or store from its address on. */
function putAccess(printer: Printer, start: number, address: Value, access: Instruction): number {
  let at = putTyped(printer, putLiteral(printer.view, start, COMMA), address);
  if ((access.bits & ORDERING_MASK) !== 0) at = putBy(printer, at, printOrdering, access);
  return putAlignment(printer, at, access);
}

function putBranch(printer: Printer, start: number, { first, second, rest }: Instruction): number {
  const { view } = printer;
  if (second === null) return putBlock(printer, putLiteral(view, start, LABEL), first as Value);
  let at = putLiteral(view, putTyped(printer, start, first as Value), COMMA);
  at = putLiteral(view, putBlock(printer, putLiteral(view, at, LABEL), second), COMMA);
  return putBlock(printer, putLiteral(view, at, LABEL), rest as Value);
}

function putGep(printer: Printer, start: number, gep: Instruction): number {
  const { out, view } = printer;
  let at = putType(printer, start, gep.detail as Type);
  for (let index = 0, count = gep.operandCount; index < count; index++) {
    at = putTyped(printer, putLiteral(view, out.reserveAt(at), COMMA), gep.operandAt(index) as Value);
  }
  return at;
}

function putPhi(printer: Printer, start: number, phi: Instruction): number {
  const { out, view } = printer;
  const count = phi.operandCount;
  let at = putType(printer, start, phi.type);
  for (let index = 0; index < count; index += 2) {
    at = putLiteral(view, out.reserveAt(at), index === 0 ? PHI_FIRST : PHI_NEXT);
    at = putLiteral(view, putOperand(printer, at, phi.operandAt(index) as Value), COMMA);
    at = putBlock(printer, at, phi.operandAt(index + 1) as Value);
  }
  return count > 0 ? putLiteral(view, at, PHI_END) : at;
}

function putAlloca(printer: Printer, start: number, alloca: Instruction): number {
  const count = alloca.first as Value;
  let at = putType(printer, start, alloca.detail as Type);
  const isSingle = count instanceof ConstantInt && count.raw === 1 && count.type === i32;
  if (!isSingle) at = putTyped(printer, putLiteral(printer.view, at, COMMA), count);
  at = putAlignment(printer, at, alloca);
  return alloca.type === ptr ? at : putBy(printer, at, printText, `, addrspace(${alloca.type.addressSpace})`);
}

function putTailMarker(printer: Printer, at: number, { tail }: CallSite): number {
  return tail === undefined ? at : putBy(printer, at, printText, `${tail} `);
}

function putCall(printer: Printer, start: number, call: Instruction): number {
  const { out, view } = printer;
  const { functionType, argumentCount, callingConvention, attributes, tail, bundles } = call.detail as CallSite;
  const callee = call.first as Value;
  out.position = start;
  if (callingConvention !== "ccc") out.ascii(`${formatCallingConvention(callingConvention)} `);
  printer.attributes(attributes.result);
  const { addressSpace } = callee.type;
  if (addressSpace || printer.module?.dataLayout.programAddressSpace) out.ascii(`addrspace(${addressSpace}) `);
  out.position = putType(printer, out.reserve(), functionType.variadic ? functionType : functionType.returns) + 1;
  printer.operand(callee);

  let at = out.reserve();
  view.setUint8(at++, OPEN);
  for (let index = 0; index < argumentCount; index++) {
    const argument = call.operandAt(index + 1) as Value;
    if (index > 0) at = putLiteral(view, out.reserveAt(at), COMMA);
    at = putType(printer, at, typeOf(argument)) + 1;
    if (index < attributes.params.length) {
      out.position = at;
      printer.attributes(attributes.params[index]);
      at = out.reserve();
    }
    at = putOperand(printer, at, argument);
  }
  out.position = at;
  if (tail === "musttail" && printer.function?.functionType.variadic) out.ascii(argumentCount > 0 ? ", ..." : "...");
  out.byte(CLOSE);
  printer.attributeGroup(attributes.function);
  if (bundles.length > 0) printBundles(printer, call);
  if (call.info.terminator) printDestinations(printer, call);
  return out.reserve();
}

export function printDebugRecords(printer: Printer, records: readonly DebugRecord[]): void {
  const out = printer.out;
  for (const { kind, operands } of records) {
    out.ascii("    #dbg_");
    out.ascii(kind);
    out.byte(OPEN);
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

function printNotes(printer: Printer, instruction: Instruction): void {
  if (instruction.location !== undefined) {
    printer.out.literal(DBG);
    printer.metadata(instruction.location);
  }
  if (instruction.extras !== null) printer.attachments(instruction.extras.attachments, ", ");
}

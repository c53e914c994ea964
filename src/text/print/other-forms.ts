// The instructions, and parts of them, that are too rare to need the speed of instruction.ts. Each printer starts
// after the opcode and its flags.

import type { Instruction } from "../../ir/instruction.ts";
import { FLAG_BITS, type Form } from "../../ir/opcodes.ts";
import type { Value } from "../../ir/value.ts";
import type { LaidOutForm } from "./line-layouts.ts";
import type { Printer } from "./printer.ts";

export type FormPrinter = (printer: Printer, instruction: Instruction) => void;
/** The forms that have a layout, but not for an atomic access or where there is no operand. */
type PartlyLaidOut = "load" | "store" | "ret" | "phi";
type OtherForm = Exclude<Form, LaidOutForm | "call" | "alloca"> | PartlyLaidOut;

const CONTINUATION = "\n          ";

function printOperands(printer: Printer, instruction: Instruction): void {
  printer.typedList(instruction.operands);
}

function printOrdering({ out }: Printer, { syncScope, ordering }: Instruction): void {
  if (syncScope !== undefined) {
    out.ascii(" syncscope(");
    out.quoted(syncScope);
    out.ascii(")");
  }
  out.ascii(` ${ordering}`);
}

function printAtomicAccess(printer: Printer, instruction: Instruction): void {
  if (instruction.opcode === "load") {
    printer.type(instruction.type);
    printer.out.ascii(", ");
  }
  if (instruction.opcode === "atomicrmw") printer.out.ascii(`${instruction.operation} `);
  printOperands(printer, instruction);
  printOrdering(printer, instruction);
  if (instruction.opcode === "cmpxchg") printer.out.ascii(` ${instruction.failureOrdering}`);
  if (instruction.align !== undefined) printer.out.ascii(`, align ${instruction.align}`);
}

export function printBundles(printer: Printer, instruction: Instruction): void {
  for (const [index, { tag, operands }] of instruction.bundles.entries()) {
    printer.out.ascii(index === 0 ? " [ " : ", ");
    printer.out.quoted(tag);
    printer.out.ascii("(");
    printer.typedList(operands);
    printer.out.ascii(")");
  }
  printer.out.ascii(" ]");
}

function printBracketed(printer: Printer, values: readonly Value[]): void {
  printer.out.ascii(" [");
  printer.typedList(values);
  printer.out.ascii("]");
}

export function printDestinations(printer: Printer, instruction: Instruction): void {
  const { argumentCount, bundles } = instruction.site;
  const [normal, ...others] = instruction.operands.slice(
    bundles.reduce((sum, { count }) => sum + count, 1 + argumentCount),
  );
  printer.out.ascii(`${CONTINUATION}to `);
  printer.typed(normal);
  if (instruction.opcode === "callbr") printBracketed(printer, others);
  else printUnwind(printer, others[0]);
}

function printUnwind(printer: Printer, block: Value | undefined): void {
  printer.out.ascii(block === undefined ? " unwind to caller" : " unwind ");
  if (block !== undefined) printer.typed(block);
}

function printWithIndices(printer: Printer, instruction: Instruction): void {
  printOperands(printer, instruction);
  for (const index of instruction.indices) {
    printer.out.ascii(", ");
    printer.out.integer(index);
  }
}

function printSwitch(printer: Printer, instruction: Instruction): void {
  printer.typed(instruction.operand(0));
  printer.nextTyped(instruction.operand(1));
  printer.out.ascii(" [");
  for (let index = 2, count = instruction.operandCount; index < count; index += 2) {
    printer.out.ascii("\n    ");
    printer.typed(instruction.operand(index));
    printer.nextTyped(instruction.operand(index + 1));
  }
  printer.out.ascii("\n  ]");
}

function printLandingPad(printer: Printer, instruction: Instruction): void {
  printer.type(instruction.type);
  if (instruction.hasFlag("cleanup")) printer.out.ascii(`${CONTINUATION}cleanup`);
  for (const clause of instruction.operands) {
    printer.out.ascii(`${CONTINUATION}${clause.type.kind === "array" ? "filter" : "catch"} `);
    printer.typed(clause);
  }
}

/** Writes `within` or `from`, and the pad. Gives the other operands. */
function printPadHead(printer: Printer, instruction: Instruction, word: string): Value[] {
  const [pad, ...others] = instruction.operands;
  printer.out.ascii(`${word} `);
  printer.operand(pad);
  return others;
}

export const OTHER_PRINTERS: Partial<Record<Form, FormPrinter>> & Record<OtherForm, FormPrinter> = {
  load: printAtomicAccess,
  store: printAtomicAccess,
  cmpxchg: printAtomicAccess,
  atomicrmw: printAtomicAccess,
  ret: ({ out }) => out.ascii("void"),
  phi: (printer, { type }) => printer.type(type),
  extractvalue: printWithIndices,
  insertvalue: printWithIndices,
  switch: printSwitch,
  landingpad: printLandingPad,
  fence: printOrdering,
  va_arg: (printer, instruction) => {
    printOperands(printer, instruction);
    printer.out.ascii(", ");
    printer.type(instruction.type);
  },
  indirectbr: (printer, instruction) => {
    printer.typed(instruction.operand(0));
    printer.out.ascii(",");
    printBracketed(printer, instruction.operands.slice(1));
  },
  pad: (printer, instruction) => printBracketed(printer, printPadHead(printer, instruction, "within")),
  catchswitch: (printer, instruction) => {
    const blocks = printPadHead(printer, instruction, "within");
    const unwind = instruction.bits & FLAG_BITS.unwinds ? blocks.shift() : undefined;
    printBracketed(printer, blocks);
    printUnwind(printer, unwind);
  },
  catchret: (printer, instruction) => {
    const [block] = printPadHead(printer, instruction, "from");
    printer.out.ascii(" to ");
    printer.typed(block);
  },
  cleanupret: (printer, instruction) => printUnwind(printer, printPadHead(printer, instruction, "from")[0]),
  unreachable: () => {},
};

import type { AttributeSet } from "../ir/attributes.ts";
import { formatCallingConvention } from "../ir/calling-conventions.ts";
import { ConstantInt } from "../ir/constants.ts";
import { ALIGN_MASK, ALIGN_SHIFT, FLAG_MASK, type Instruction, ORDERING_MASK } from "../ir/instruction.ts";
import type { DebugRecord } from "../ir/metadata.ts";
import { FLAG_BITS, type Form, flagsOf, OPCODES, type OpcodeInfo } from "../ir/opcodes.ts";
import { i32, type Type, voidType } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { Literal } from "../support/byte-writer.ts";
import { COMMA, NEWLINE, NOTHING, type Printer, SPACE } from "./printer.ts";

type FormPrinter = (printer: Printer, instruction: Instruction) => void;

const INDENT = new Literal("  ");
const BLANK = new Literal(" ");
const EQUALS = new Literal(" = ");
const TO = new Literal(" to ");
const DBG = new Literal(", !dbg ");
const PHI_FIRST = new Literal(" [ ");
const PHI_NEXT = new Literal(" ], [ ");
const PHI_END = new Literal(" ]");
const CONTINUATION = "\n          ";
const OPEN = 0x28;
const CLOSE = 0x29;

/** By the alignment's part of `Instruction.bits`. */
const ALIGNMENTS = Array.from({ length: 34 }, (_, code) => new Literal(code === 0 ? "" : `, align ${2 ** (code - 1)}`));
const PLAIN_HEADS = Object.values(OPCODES).map(({ name }) => new Literal(`${name} `));
/** By opcode and flags. */
const flaggedHeads = new Map<number, Literal>();

/** The opcode and its flags, and a space. */
function headOf({ info, bits }: Instruction): Literal {
  const flags = bits & FLAG_MASK;
  if (flags === 0) return PLAIN_HEADS[info.index];
  return flaggedHeads.get(flags * 128 + info.index) ?? flaggedHead(info, flags);
}

function flaggedHead(info: OpcodeInfo, flags: number): Literal {
  const head = new Literal(`${[info.name, ...flagsOf(info, flags)].join(" ")} `);
  flaggedHeads.set(flags * 128 + info.index, head);
  return head;
}

function printHead({ out }: Printer, instruction: Instruction): void {
  out.literal(headOf(instruction));
}

/** Writes the operands after the first. */
function printLaterOperands(printer: Printer, { second, rest }: Instruction): void {
  if (second !== null) printer.nextTyped(second);
  if (Array.isArray(rest)) for (const operand of rest) printer.nextTyped(operand);
  else if (rest !== null) printer.nextTyped(rest);
}

function printPlain(printer: Printer, instruction: Instruction): void {
  printer.put(headOf(instruction), instruction.first as Value, true);
  printLaterOperands(printer, instruction);
}

function printBinary(printer: Printer, instruction: Instruction): void {
  printer.put(headOf(instruction), instruction.first as Value, true);
  printer.put(COMMA, instruction.second as Value, false);
}

function printCompare(printer: Printer, instruction: Instruction): void {
  printHead(printer, instruction);
  printer.out.ascii(instruction.detail as string);
  printer.put(BLANK, instruction.first as Value, true);
  printer.put(COMMA, instruction.second as Value, false);
}

function printCast(printer: Printer, instruction: Instruction): void {
  printer.put(headOf(instruction), instruction.first as Value, true);
  printer.out.literal(TO);
  printer.type(instruction.type);
}

function printAlignment({ out }: Printer, { bits }: Instruction): void {
  out.literal(ALIGNMENTS[(bits & ALIGN_MASK) >> ALIGN_SHIFT]);
}

function printOrdering({ out }: Printer, { syncScope, ordering }: Instruction): void {
  if (syncScope !== undefined) {
    out.ascii(" syncscope(");
    out.quoted(syncScope);
    out.ascii(")");
  }
  out.ascii(` ${ordering}`);
}

function printAccess(printer: Printer, instruction: Instruction): void {
  const { first, second } = instruction;
  const isAtomic = (instruction.bits & ORDERING_MASK) !== 0;
  const head = isAtomic ? atomicHead(instruction) : headOf(instruction);
  if (second === null) {
    printer.out.literal(head);
    printer.type(instruction.type);
  } else printer.put(head, first as Value, true);
  printer.nextTyped(second ?? (first as Value));
  if (isAtomic) printOrdering(printer, instruction);
  printAlignment(printer, instruction);
}

function atomicHead(instruction: Instruction): Literal {
  return new Literal(`${instruction.opcode} atomic ${instruction.hasFlag("volatile") ? "volatile " : ""}`);
}

function printReadModifyWrite(printer: Printer, instruction: Instruction): void {
  printHead(printer, instruction);
  if (instruction.opcode === "atomicrmw") printer.out.ascii(`${instruction.operation} `);
  printer.typedList(instruction.operands);
  printOrdering(printer, instruction);
  if (instruction.opcode === "cmpxchg") printer.out.ascii(` ${instruction.failureOrdering}`);
  printAlignment(printer, instruction);
}

function printAlloca(printer: Printer, instruction: Instruction): void {
  const count = instruction.first as Value;
  printHead(printer, instruction);
  printer.type(instruction.detail as Type);
  if (!(count instanceof ConstantInt && count.raw === 1 && count.type === i32)) printer.nextTyped(count);
  printAlignment(printer, instruction);
  const { addressSpace } = instruction.type;
  if (addressSpace !== 0) printer.out.ascii(`, addrspace(${addressSpace})`);
}

function printGep(printer: Printer, instruction: Instruction): void {
  printHead(printer, instruction);
  printer.type(instruction.detail as Type);
  printer.nextTyped(instruction.first as Value);
  printLaterOperands(printer, instruction);
}

function printPhi(printer: Printer, instruction: Instruction): void {
  const count = instruction.operandCount;
  printHead(printer, instruction);
  printer.type(instruction.type);
  for (let index = 0; index < count; index += 2) {
    printer.put(index === 0 ? PHI_FIRST : PHI_NEXT, instruction.operand(index), false);
    printer.put(COMMA, instruction.operand(index + 1), false);
  }
  if (count > 0) printer.out.literal(PHI_END);
}

/** Writes an argument or parameter: its type, its attributes and itself. */
export function printWithAttributes(printer: Printer, lead: Literal, value: Value, attributes: AttributeSet): void {
  printer.out.literal(lead);
  printer.type(value.type);
  printer.out.byte(SPACE);
  printer.attributes(attributes);
  printer.operand(value);
}

function printCall(printer: Printer, instruction: Instruction): void {
  const out = printer.out;
  const { functionType, argumentCount, callingConvention, attributes, tail, bundles } = instruction.site;
  const callee = instruction.first as Value;
  if (tail !== undefined) out.ascii(`${tail} `);
  printHead(printer, instruction);
  if (callingConvention !== "ccc") out.ascii(`${formatCallingConvention(callingConvention)} `);
  printer.attributes(attributes.result);
  const { addressSpace } = callee.type;
  if (addressSpace || printer.module?.dataLayout.programAddressSpace) out.ascii(`addrspace(${addressSpace}) `);
  printer.type(functionType.variadic ? functionType : functionType.returns);
  printer.put(BLANK, callee, false);

  out.byte(OPEN);
  for (let index = 0; index < argumentCount; index++) {
    const argument = instruction.operand(index + 1);
    const lead = index > 0 ? COMMA : NOTHING;
    if (index < attributes.params.length) printWithAttributes(printer, lead, argument, attributes.params[index]);
    else printer.put(lead, argument, true);
  }
  if (tail === "musttail" && printer.function?.functionType.variadic) out.ascii(argumentCount > 0 ? ", ..." : "...");
  out.byte(CLOSE);
  printer.attributeGroup(attributes.function);
  if (bundles.length > 0) printBundles(printer, instruction);
  if (instruction.info.terminator) printDestinations(printer, instruction);
}

function printBundles(printer: Printer, instruction: Instruction): void {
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

function printDestinations(printer: Printer, instruction: Instruction): void {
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
  printPlain(printer, instruction);
  for (const index of instruction.indices) {
    printer.out.literal(COMMA);
    printer.out.integer(index);
  }
}

function printSwitch(printer: Printer, instruction: Instruction): void {
  printHead(printer, instruction);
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
  printer.out.ascii("landingpad ");
  printer.type(instruction.type);
  if (instruction.hasFlag("cleanup")) printer.out.ascii(`${CONTINUATION}cleanup`);
  for (const clause of instruction.operands) {
    printer.out.ascii(`${CONTINUATION}${clause.type.kind === "array" ? "filter" : "catch"} `);
    printer.typed(clause);
  }
}

/** Writes the opcode, `within` or `from`, and the pad. Gives the other operands. */
function printPadHead(printer: Printer, instruction: Instruction, word: string): Value[] {
  const [pad, ...others] = instruction.operands;
  printer.out.ascii(`${instruction.opcode} ${word} `);
  printer.operand(pad);
  return others;
}

const FORM_PRINTERS: Record<Form, FormPrinter> = {
  binary: printBinary,
  compare: printCompare,
  unary: printPlain,
  cast: printCast,
  alloca: printAlloca,
  load: printAccess,
  store: printAccess,
  getelementptr: printGep,
  cmpxchg: printReadModifyWrite,
  atomicrmw: printReadModifyWrite,
  phi: printPhi,
  select: printPlain,
  call: printCall,
  extractelement: printPlain,
  insertelement: printPlain,
  shufflevector: printPlain,
  extractvalue: printWithIndices,
  insertvalue: printWithIndices,
  br: printPlain,
  switch: printSwitch,
  resume: printPlain,
  landingpad: printLandingPad,
  unreachable: (printer) => printer.out.ascii("unreachable"),
  ret: (printer, instruction) => {
    if (instruction.first === null) printer.out.ascii("ret void");
    else printPlain(printer, instruction);
  },
  fence: (printer, instruction) => {
    printer.out.ascii("fence");
    printOrdering(printer, instruction);
  },
  va_arg: (printer, instruction) => {
    printPlain(printer, instruction);
    printer.out.literal(COMMA);
    printer.type(instruction.type);
  },
  indirectbr: (printer, instruction) => {
    printHead(printer, instruction);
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
    printer.out.literal(TO);
    printer.typed(block);
  },
  cleanupret: (printer, instruction) => printUnwind(printer, printPadHead(printer, instruction, "from")[0]),
};

const OPCODE_PRINTERS = Object.values(OPCODES).map(({ form }) => FORM_PRINTERS[form]);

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
  const out = printer.out;
  const hasResult = instruction.type !== voidType;
  if (hasResult) printer.put(INDENT, instruction, false);
  out.literal(hasResult ? EQUALS : INDENT);
  OPCODE_PRINTERS[instruction.info.index](printer, instruction);
  if (instruction.notes !== null) printNotes(printer, instruction);
}

function printNotes(printer: Printer, instruction: Instruction): void {
  if (instruction.location !== undefined) {
    printer.out.literal(DBG);
    printer.metadata(instruction.location);
  }
  if (instruction.extras !== null) printer.attachments(instruction.extras.attachments, ", ");
}

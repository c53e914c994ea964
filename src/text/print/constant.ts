import type { Block } from "../../ir/block.ts";
import type { ConstantExpression } from "../../ir/constant-expression.ts";
import type { CompoundConstant, ConstantData, ConstantFloat } from "../../ir/constants.ts";
import type { InlineAsm } from "../../ir/inline-asm.ts";
import type { MetadataValue } from "../../ir/metadata.ts";
import { flagsOf, OPCODES } from "../../ir/opcodes.ts";
import { i8, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { spellFloat } from "./float.ts";
import type { Printer } from "./printer.ts";

/** Writes an operand that is not local, a global or an integer. */
export function printConstant(printer: Printer, value: Value): void {
  const out = printer.out;
  switch (value.kind) {
    case "float":
      out.ascii(floatSpelling(printer, value as ConstantFloat));
      break;
    case "zero":
      out.ascii(value.type.kind === "pointer" ? "null" : value.type.kind === "token" ? "none" : "zeroinitializer");
      break;
    case "undef":
    case "poison":
      out.ascii(value.kind);
      break;
    case "data":
      printData(printer, value as ConstantData);
      break;
    case "aggregate":
      printAggregate(printer, value as CompoundConstant);
      break;
    case "splat":
      out.ascii("splat (");
      printer.typedList((value as CompoundConstant).operands);
      out.ascii(")");
      break;
    case "expression":
      printExpression(printer, value as ConstantExpression);
      break;
    case "asm":
      printInlineAsm(printer, value as InlineAsm);
      break;
    case "metadata":
      printer.metadata((value as MetadataValue).metadata);
      break;
    default:
      out.ascii("<badref>");
  }
}

function bracketsOf(type: Type, isEmpty: boolean): readonly [open: string, close: string] {
  if (type.kind !== "struct") return type.kind === "array" ? ["[", "]"] : ["<", ">"];
  const gap = isEmpty ? "" : " ";
  return type.packed ? [`<{${gap}`, `${gap}}>`] : [`{${gap}`, `${gap}}`];
}

function printAggregate(printer: Printer, { type, operands }: CompoundConstant): void {
  const [open, close] = bracketsOf(type, operands.length === 0);
  printer.out.ascii(open);
  printer.typedList(operands);
  printer.out.ascii(close);
}

function printData(printer: Printer, data: ConstantData): void {
  const { type, bytes } = data;
  const out = printer.out;
  if (type.kind === "array" && type.element === i8) {
    out.ascii('c"');
    out.escapedBytes(bytes);
    out.ascii('"');
    return;
  }
  const [open, close] = bracketsOf(type, false);
  const readInteger = integerReader(data);
  out.ascii(open);
  for (let index = 0; index < type.length; index++) {
    if (index > 0) out.ascii(", ");
    if (readInteger === undefined) {
      printer.typed(data.element(index));
      continue;
    }
    printer.type(type.element);
    out.ascii(" ");
    out.integer(readInteger(index));
  }
  out.ascii(close);
}

/** Reads integers straight from the bytes, since a table can have millions. */
function integerReader({ type, bytes }: ConstantData): ((index: number) => number | bigint) | undefined {
  if (type.element.kind !== "integer") return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const readers: Record<number, (index: number) => number | bigint> = {
    8: (index) => view.getInt8(index),
    16: (index) => view.getInt16(index * 2, true),
    32: (index) => view.getInt32(index * 4, true),
    64: (index) => view.getBigInt64(index * 8, true),
  };
  return readers[type.element.bits];
}

function floatSpelling({ floatSpellings, llvm }: Printer, constant: ConstantFloat): string {
  const text = floatSpellings.get(constant) ?? spellFloat(constant, llvm);
  floatSpellings.set(constant, text);
  return text;
}

function printBlockAddress(printer: Printer, owner: Value, block: Block): void {
  printer.out.ascii("blockaddress(");
  printer.operand(owner);
  printer.out.ascii(`, ${printer.blockAddresses.labelOf(block)})`);
}

function printExpression(printer: Printer, expression: ConstantExpression): void {
  const { opcode, operands, elementType, inRange } = expression;
  const out = printer.out;
  if (opcode === "blockaddress") {
    printBlockAddress(printer, operands[0], operands[1] as Block);
    return;
  }
  out.ascii(`${opcode} `);
  if (opcode === "dso_local_equivalent" || opcode === "no_cfi") {
    printer.operand(operands[0]);
    return;
  }
  const info = opcode === "ptrauth" ? undefined : OPCODES[opcode];
  if (info !== undefined) for (const flag of flagsOf(info, expression.bits)) out.ascii(`${flag} `);
  if (inRange !== undefined) out.ascii(`inrange(${inRange.lower}, ${inRange.upper}) `);
  out.ascii("(");
  if (elementType !== undefined) {
    printer.type(elementType);
    out.ascii(", ");
  }
  printer.typedList(operands);
  if (info?.form === "cast") {
    out.ascii(" to ");
    printer.type(expression.type);
  }
  out.ascii(")");
}

function printInlineAsm({ out }: Printer, { code, constraints, options }: InlineAsm): void {
  out.ascii("asm ");
  if (options.sideEffects) out.ascii("sideeffect ");
  if (options.alignStack) out.ascii("alignstack ");
  if (options.dialect === "intel") out.ascii("inteldialect ");
  if (options.unwind) out.ascii("unwind ");
  out.quoted(code);
  out.ascii(", ");
  out.quoted(constraints);
}

import type { Block } from "../../ir/block.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { ConstantAggregate, ConstantData, ConstantFloat, ConstantInt, ConstantSplat } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import { InlineAsm } from "../../ir/inline-asm.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { spellName } from "../../ir/spelling.ts";
import { i8, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { IN_CONSTANTS } from "../abbreviations.ts";
import { BLOCK, CONSTANT, encodeFlags, operatorCode } from "../codes.ts";
import { byteLength } from "./id-table.ts";
import type { RecordWriter } from "./record-writer.ts";
import type { TypeTable } from "./types.ts";
import { holdsPlainData, type ValueTable } from "./values.ts";

/** From this length on, a string is copied as bytes, which costs some padding. */
const LONG_STRING = 1024;

/** Writes the blocks of constants. */
export class ConstantWriter {
  private readonly out: RecordWriter;
  private readonly types: TypeTable;
  private readonly values: ValueTable;
  private readonly blockIndices = new Map<Block, number>();

  constructor(out: RecordWriter, types: TypeTable, values: ValueTable) {
    this.out = out;
    this.types = types;
    this.values = values;
  }

  /** Writes the values from number `start` on, which are all constants. */
  write(start: number): void {
    const { out } = this;
    const { values } = this;
    out.enterBlock(BLOCK.constants, 4);
    let current: Type | undefined;
    for (let id = start; id < values.count; id++) {
      const value = values.at(id);
      const type: Type = value.type;
      if (type !== current) {
        current = type;
        out.emitSingle(IN_CONSTANTS.setType, this.types.id(type));
      }
      this.writeConstant(value);
    }
    out.exitBlock();
  }

  private writeConstant(value: Value): void {
    if (value instanceof ConstantInt) this.writeInteger(value);
    else if (value instanceof ConstantFloat) this.writeFloat(value);
    else if (value instanceof ConstantSplat) this.writeConstant(value.operands[0]);
    else if (value instanceof ConstantData) this.writeData(value);
    else if (value instanceof ConstantAggregate) this.writeAggregate(value);
    else if (value instanceof ConstantExpression) this.out.emit(this.pushExpression(value));
    else if (value instanceof InlineAsm) this.writeAsm(value);
    else if (value.kind === "zero") this.out.emitAs(IN_CONSTANTS.zero);
    else this.out.emit(value.kind === "undef" ? CONSTANT.undef : CONSTANT.poison);
  }

  private writeInteger({ type, raw }: ConstantInt): void {
    const { out } = this;
    if (raw === 0) out.emitAs(IN_CONSTANTS.zero);
    else if (type.bits <= 64 && typeof raw === "number" && raw > 0 && raw < 2 ** 30) {
      out.emitSingle(IN_CONSTANTS.integer, raw << 1);
    } else if (type.bits <= 64) {
      out.pushSigned(raw);
      out.emitAs(IN_CONSTANTS.integer);
    } else {
      out.pushWords(BigInt(raw), type.bits);
      out.emit(CONSTANT.wideInteger);
    }
  }

  private writeFloat({ type, bits }: ConstantFloat): void {
    const { out } = this;
    out.pushInteger(type.bits === 80 ? bits >> 16n : bits);
    if (type.bits > 64) out.pushInteger(type.bits === 80 ? bits & 0xffffn : bits >> 64n);
    out.emit(CONSTANT.float);
  }

  private writeData({ type, bytes }: ConstantData): void {
    const { out } = this;
    if (bytes.every((byte) => byte === 0)) out.emitAs(IN_CONSTANTS.zero);
    else if (type.kind === "vector" || type.element !== i8) {
      out.emitElements(CONSTANT.data, bytes, bytes.length / type.length);
    } else if (bytes.length >= LONG_STRING) out.emitBlob(IN_CONSTANTS.longString, bytes);
    else if (bytes.indexOf(0) === bytes.length - 1 && bytes.every((byte) => byte < 0x80)) {
      out.pushBytes(bytes, bytes.length - 1);
      out.emitAs(IN_CONSTANTS.wordCString, IN_CONSTANTS.asciiCString);
    } else {
      out.pushBytes(bytes);
      out.emitAs(IN_CONSTANTS.string);
    }
  }

  private writeAggregate(value: ConstantAggregate): void {
    const { out } = this;
    const { type, operands } = value;
    if (operands.length === 0) out.emitAs(IN_CONSTANTS.zero);
    else if (holdsPlainData(value))
      this.writeData(new ConstantData(type, packNumbers(operands, type.element.bits / 8)));
    else {
      for (const operand of operands) out.push(this.values.id(operand));
      out.emitAs(IN_CONSTANTS.aggregate);
    }
  }

  private writeAsm({ functionType, code, constraints, options }: InlineAsm): void {
    const { out } = this;
    const flags = [options.sideEffects, options.alignStack, options.dialect === "intel", options.unwind];
    out.push(this.types.id(functionType));
    out.push(flags.reduce((bits, flag, index) => bits | (Number(flag) << index), 0));
    for (const text of [code, constraints]) {
      out.push(byteLength(text));
      out.pushText(text);
    }
    out.emit(CONSTANT.asm);
  }

  /** Gives the record's code. */
  private pushExpression({ opcode, type, operands, bits, elementType, inRange }: ConstantExpression): number {
    const { out } = this;
    const push = (operand: Value): void => out.push(this.values.id(operand));
    const pushTyped = (operand: Value): void => {
      out.push(this.types.id(operand.type));
      push(operand);
    };
    switch (opcode) {
      case "getelementptr":
        out.push(this.types.id(elementType as Type));
        out.push(encodeFlags(OPCODES.getelementptr, bits));
        if (inRange !== undefined) {
          out.push(inRange.type.bits);
          out.pushRange(inRange);
        }
        operands.forEach(pushTyped);
        return inRange === undefined ? CONSTANT.gep : CONSTANT.rangeGep;
      case "blockaddress":
        pushTyped(operands[0]);
        out.push(this.blockIndex(operands[0] as IRFunction, operands[1] as Block));
        return CONSTANT.blockaddress;
      case "extractelement":
      case "dso_local_equivalent":
      case "no_cfi":
        operands.forEach(pushTyped);
        return CONSTANT[opcode];
      case "insertelement":
        operands.slice(0, 2).forEach(push);
        pushTyped(operands[2]);
        return CONSTANT.insertelement;
      case "shufflevector":
        if (type !== operands[0].type) out.push(this.types.id(operands[0].type));
        operands.forEach(push);
        return type === operands[0].type ? CONSTANT.shuffle : CONSTANT.resizingShuffle;
      case "ptrauth":
        operands.forEach(push);
        return operands.length > 4 ? CONSTANT.deactivatedPtrauth : CONSTANT.ptrauth;
      default:
        out.push(operatorCode(OPCODES[opcode]));
        if (OPCODES[opcode].form === "cast") {
          pushTyped(operands[0]);
          return CONSTANT.cast;
        }
        operands.forEach(push);
        if (bits !== 0) out.push(encodeFlags(OPCODES[opcode], bits));
        return CONSTANT.binary;
    }
  }

  private blockIndex(owner: IRFunction, block: Block): number {
    if (!this.blockIndices.has(block))
      for (const [index, each] of owner.blocks.entries()) this.blockIndices.set(each, index);
    const index = this.blockIndices.get(block);
    if (index !== undefined) return index;
    throw new UsageError(`writeBitcode: a blockaddress names a block that @${spellName(owner.name)} no longer has.`);
  }
}

/** Integer or float constants of `size` bytes each, as little-endian data. */
function packNumbers(elements: readonly Value[], size: number): Uint8Array {
  // Each element is stored as 8 bytes, whose upper ones the next overwrites.
  const view = new DataView(new ArrayBuffer(elements.length * size + 8));
  for (let index = 0; index < elements.length; index++) {
    const element = elements[index];
    const bits = element instanceof ConstantInt ? element.raw : (element as ConstantFloat).bits;
    if (typeof bits === "bigint") view.setBigUint64(index * size, bits, true);
    else {
      view.setInt32(index * size, bits, true);
      view.setInt32(index * size + 4, Math.floor(bits / 2 ** 32), true);
    }
  }
  return new Uint8Array(view.buffer, 0, elements.length * size);
}

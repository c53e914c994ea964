// What each definition of a module refers to, found in one pass over it.

import { Block } from "../../ir/block.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { CompoundConstant, ConstantData, ConstantInt } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { InlineAsm } from "../../ir/inline-asm.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { Value } from "../../ir/value.ts";
import { mixHash } from "../../support/checksum.ts";
import { listOf } from "../../support/lists.ts";

/** Data compiles far faster than code: this many bytes count as one instruction. */
const BYTES_PER_INSTRUCTION = 256;
/** Intrinsics that reach into the frame of the function that they are given. */
const FRAME_INTRINSICS = ["llvm.localrecover", "llvm.eh.recoverfp"];

/** Most operands are local or plain integers. */
function mayRefer(operand: Instruction["rest"]): operand is Value {
  return !(
    operand === null ||
    operand instanceof Instruction ||
    operand instanceof ConstantInt ||
    operand instanceof Block
  );
}

const lowBitsOf = (operand: Value | null): number =>
  operand instanceof ConstantInt && typeof operand.raw === "number" ? operand.raw | 0 : 0;

export class References {
  /** The work of compiling the definition, in instructions. */
  size = 1;
  /** Of its opcodes and integers, so that most edits change it. */
  checksum = 1;
  /** Every global that it names. */
  readonly globals = new Set<GlobalValue>();
  /** Those that it does more with than call. */
  readonly addressed: GlobalValue[] = [];
  /** Those that it names in a way that no relocation can express, so that they must be in its object file. */
  readonly tied: GlobalValue[] = [];
  /** The text of its inline assembly. */
  readonly assembly: string[] = [];
  /** Constants may share their parts, so each is visited once. */
  private seen: Map<Value, boolean> | undefined;

  constructor(definition: GlobalValue) {
    const isIndirect = definition.kind === "alias" || definition.kind === "ifunc";
    for (const operand of definition.held) if (operand !== undefined) this.addValue(operand, isIndirect);
    if (definition instanceof IRFunction) this.skim(definition).forEach(this.addInstruction, this);
    this.seen = undefined;
  }

  /** Counts and sums the instructions, and gives the few that need a closer look. V8 optimises so small a loop early. */
  private skim(fn: IRFunction): Instruction[] {
    const referring = listOf<Instruction>();
    let { size, checksum } = this;
    for (let block = fn.entry; block !== undefined; block = block.next) {
      for (let each = block.first; each !== undefined; each = each.next, size++) {
        const { variant, first, second, rest } = each;
        checksum = mixHash(checksum, variant.info.index ^ lowBitsOf(first) ^ lowBitsOf(second));
        if (mayRefer(first) || mayRefer(second) || mayRefer(rest)) referring.push(each);
      }
    }
    this.size = size;
    this.checksum = checksum;
    return referring;
  }

  private addInstruction(instruction: Instruction): void {
    const { first, second, rest } = instruction;
    let ties = false;
    if (instruction.isCall && first instanceof GlobalValue) {
      this.globals.add(first);
      ties = FRAME_INTRINSICS.includes(first.name);
    } else if (mayRefer(first)) this.addValue(first, false);
    if (mayRefer(second)) this.addValue(second, ties);
    if (Array.isArray(rest)) for (let index = 0; index < rest.length; index++) this.addValue(rest[index], ties);
    else if (mayRefer(rest)) this.addValue(rest, ties);
  }

  private addValue(value: Value, ties: boolean): void {
    if (value instanceof GlobalValue) {
      this.globals.add(value);
      this.addressed.push(value);
      if (ties) this.tied.push(value);
    } else if (value instanceof CompoundConstant) {
      this.seen ??= new Map();
      const tiedBefore = this.seen.get(value);
      if (tiedBefore === true || tiedBefore === ties) return;
      this.seen.set(value, ties);
      this.size++;
      const opcode = value instanceof ConstantExpression ? value.opcode : undefined;
      for (const operand of value.operands)
        this.addValue(operand, ties || opcode === "blockaddress" || opcode === "sub");
    } else if (value instanceof ConstantData) this.size += Math.floor(value.bytes.length / BYTES_PER_INSTRUCTION);
    else if (value instanceof InlineAsm && value.code !== "") this.assembly.push(value.code);
  }
}

// LLVM 16 to 20 have constant expressions that 22 does not, such as `icmp` and `mul`. As LLVM does, we turn each into
// instructions where it is used; one in a global's initialiser is refused.

import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { i32, type Type } from "../../ir/types.ts";
import { Placeholder, type Value } from "../../ir/value.ts";

/** An expression that is no longer a constant, or an aggregate (with no `info`) that holds one. */
export class OldConstant extends Placeholder {
  readonly info: OpcodeInfo | undefined;
  readonly operands: readonly Value[];
  readonly detail: Detail;
  readonly bits: number;

  constructor(info: OpcodeInfo | undefined, type: Type, operands: readonly Value[], detail: Detail = null, bits = 0) {
    super(type);
    this.info = info;
    this.operands = operands;
    this.detail = detail;
    this.bits = bits;
  }

  /** The opcode that keeps it from being a constant. */
  get cause(): string {
    return this.operands.find((operand) => operand instanceof OldConstant)?.cause ?? String(this.info?.name);
  }
}

/** Replaces the old constants that a function uses with instructions. */
export function expandOldConstants(owner: IRFunction): void {
  // What a phi takes is computed at the end of the block that it comes from, once, since two entries for it must agree.
  const atBlockEnds = new Map<Block, Map<Value, Value>>();
  for (const user of owner.instructions) {
    const { operands } = user;
    for (const [index, operand] of operands.entries()) {
      if (!(operand instanceof OldConstant)) continue;
      const from = user.info === OPCODES.phi ? (operands[index + 1] as Block) : undefined;
      const known = (from && atBlockEnds.get(from)) ?? new Map<Value, Value>();
      if (from !== undefined) atBlockEnds.set(from, known);
      user.setOperand(index, expand(operand, from?.last ?? user, known));
    }
  }
}

function expand(value: Value, before: Instruction, known: Map<Value, Value>): Value {
  if (!(value instanceof OldConstant)) return value;
  let result = known.get(value);
  if (result !== undefined) return result;
  const { info, type, detail, bits } = value;
  const operands = value.operands.map((operand) => expand(operand, before, known));
  const place = (instruction: Instruction, name: string): Instruction => {
    instruction.name = name;
    before.block?.insert(instruction, before);
    return instruction;
  };
  const insert = (whole: Value, element: Value, index: number): Value => {
    const isVector = type.kind === "vector";
    const instruction = isVector
      ? Instruction.of(OPCODES.insertelement, type, [whole, element, i32.const(index)])
      : Instruction.of(OPCODES.insertvalue, type, [whole, element], [index]);
    return place(instruction, "constexpr.ins");
  };
  result = info
    ? place(Instruction.of(info, type, operands, detail, bits), "constexpr")
    : operands.reduce(insert, type.poison());
  known.set(value, result);
  return result;
}

import { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import type { OpcodeInfo } from "../../ir/opcodes.ts";
import type { Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { UndoLog } from "../../link/split/undo-log.ts";

/** What an instruction is made from, apart from its place. */
export type InstructionParts = [info: OpcodeInfo, type: Type, operands: Value[], detail?: Detail, bits?: number];

/** Edits a function's body, and logs how to put it back exactly. */
export class BodyEditor {
  readonly function: IRFunction;
  private readonly log: UndoLog;

  constructor(func: IRFunction, log: UndoLog) {
    this.function = func;
    this.log = log;
    // The index of uses must not hear of edits that are about to be undone.
    log.set(func, "localUses", null);
  }

  /** Adds an instruction before `place`, with its location. */
  insertBefore(place: Instruction, ...parts: InstructionParts): Instruction {
    return this.placeBefore(place, Instruction.of(...parts));
  }

  /** As `insertBefore`, for an instruction that is made already. */
  placeBefore(place: Instruction, instruction: Instruction): Instruction {
    instruction.location = place.location;
    (place.block as Block).insert(instruction, place);
    this.log.add(() => instruction.detach());
    return instruction;
  }

  /** Adds an empty block. Whatever is appended to it goes with it. */
  blockAfter(previous: Block): Block {
    const block = new Block(this.function, "");
    this.function.placeBlock(block, previous.next);
    this.log.add(() => this.function.unlinkBlock(block));
    return block;
  }

  /** Takes an instruction out. `heir`, which stands where it stood, gets the debug records that were before it. */
  remove(instruction: Instruction, heir: Instruction): void {
    const { block, next, debugRecords } = instruction;
    if (debugRecords.length > 0) {
      this.log.set(heir, "debugRecords", [...debugRecords, ...heir.debugRecords]);
      this.log.set(instruction, "debugRecords", []);
    }
    instruction.detach();
    this.log.add(() => block?.insert(instruction, next));
  }

  setOperands(instruction: Instruction, operands: readonly Value[]): void {
    const old = instruction.operands;
    instruction.resetOperands(operands);
    this.log.add(() => instruction.resetOperands(old));
  }
}

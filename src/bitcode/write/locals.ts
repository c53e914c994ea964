import { Block } from "../../ir/block.ts";
import type { Argument, IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { LocalNames } from "../../ir/local-names.ts";
import { SHORT_NAME_BYTES } from "../../ir/short-names.ts";
import { IN_NAMES } from "../abbreviations.ts";
import { BLOCK } from "../codes.ts";
import type { RecordWriter } from "./record-writer.ts";

type Local = Argument | Block | Instruction;

/**
 * Numbers the blocks and results of one function after another, and writes their names. A slot is current if the list
 * has that value there. The lists keep their room from one function to the next, so each has a count.
 */
export class LocalTable {
  readonly blocks: Block[] = [];
  blockCount = 0;
  /** The number of the first result. The slots of results count from there. */
  firstResult = 0;
  private readonly results: Instruction[] = [];
  private resultCount = 0;
  private readonly names = new LocalNames();
  /** The value that has each entry among the names. */
  private readonly named: Local[] = [];

  /** Starts on a function. Its values are then added in the order of its text. */
  enter(owner: IRFunction): void {
    this.blockCount = this.resultCount = 0;
    this.names.settle(owner);
    for (const param of owner.params) if (param.slot < 0) this.named[~param.slot] = param;
  }

  addBlock(block: Block): void {
    if (block.slot < 0) this.named[~block.slot] = block;
    block.slot = this.blockCount++;
    this.blocks[block.slot] = block;
  }

  addResult(instruction: Instruction): void {
    if (instruction.slot < 0) this.named[~instruction.slot] = instruction;
    instruction.slot = this.resultCount++;
    this.results[instruction.slot] = instruction;
  }

  hasBlock(block: Block): boolean {
    return block.slot >>> 0 < this.blockCount && this.blocks[block.slot] === block;
  }

  hasResult(instruction: Instruction): boolean {
    return instruction.slot >>> 0 < this.resultCount && this.results[instruction.slot] === instruction;
  }

  writeNames(out: RecordWriter): void {
    const { count, bytes, lengths } = this.names.short;
    if (count === 0) return;
    out.enterBlock(BLOCK.names, 3);
    for (let entry = 0; entry < count; entry++) {
      const value = this.named[entry];
      const isBlock = value instanceof Block;
      const id = isBlock || !(value instanceof Instruction) ? value.slot : this.firstResult + value.slot;
      const asWord = isBlock ? IN_NAMES.wordBlock : IN_NAMES.wordValue;
      if (out.tryEmitWord(asWord, id, bytes, entry * SHORT_NAME_BYTES, lengths[entry])) continue;
      out.push(id);
      out.pushText(value.name);
      out.emitAs(asWord, isBlock ? IN_NAMES.block : IN_NAMES.value);
    }
    out.exitBlock();
  }
}

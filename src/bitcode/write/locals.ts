import { type Label, LocalNames } from "../../analysis/local-names.ts";
import { NONE } from "../../analysis/numbering.ts";
import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { encodeText } from "../../support/text.ts";
import { type Abbreviation, IN_NAMES } from "../abbreviations.ts";
import { BLOCK } from "../codes.ts";
import type { RecordWriter } from "./record-writer.ts";

/** Numbers the blocks and results of one function after another, and writes their names. */
export class LocalTable {
  /** The number of the first result. The parameters and the function's constants come before it. */
  firstResult = 0;
  private readonly names = new LocalNames(encodeText);
  private isInNames = false;

  enter(owner: IRFunction): void {
    this.names.load(owner);
  }

  get owner(): IRFunction {
    return this.names.owner as IRFunction;
  }

  get blockCount(): number {
    return this.names.blocks.count;
  }

  /** A block's number, or NONE if it is not in the function. */
  blockId(block: Block): number {
    return this.names.blocks.indexOf(block);
  }

  /** An instruction's place among those of the function that give a value, or NONE. */
  resultIndex(instruction: Instruction): number {
    return this.names.results.indexOf(instruction);
  }

  /** An instruction's number as a value, or NONE. */
  resultId(instruction: Instruction): number {
    const index = this.resultIndex(instruction);
    return index === NONE ? NONE : this.firstResult + index;
  }

  writeNames(out: RecordWriter, firstParam: number): void {
    const { paramLabels, blockLabels, resultLabels, blocks, results } = this.names;
    this.writeLabels(out, paramLabels, this.owner.params.length, firstParam, IN_NAMES.wordValue, IN_NAMES.value);
    this.writeLabels(out, blockLabels, blocks.count, 0, IN_NAMES.wordBlock, IN_NAMES.block);
    this.writeLabels(out, resultLabels, results.count, this.firstResult, IN_NAMES.wordValue, IN_NAMES.value);
    if (this.isInNames) out.exitBlock();
    this.isInNames = false;
  }

  private writeLabels(
    out: RecordWriter,
    labels: readonly Label<Uint8Array>[],
    count: number,
    firstId: number,
    asWord: Abbreviation,
    asBytes: Abbreviation,
  ): void {
    for (let index = 0; index < count; index++) {
      const name = labels[index];
      if (typeof name === "number") continue;
      if (!this.isInNames) out.enterBlock(BLOCK.names, 3);
      this.isInNames = true;
      if (out.tryEmitWord(asWord, firstId + index, name)) continue;
      out.push(firstId + index);
      out.pushBytes(name);
      out.emitAs(asWord, asBytes);
    }
  }
}

// Describes a unit as a stream of bytes to hash. In a cold process that takes a third of the time of printing it.
//
// The stream spells out the objects that the unit's text is made from. Each gets a number where it is first mentioned,
// and their parts follow in the order of the numbers. So equal streams mean equal text. The converse may fail, as when
// one module shares a constant that another has twice.

import { NONE, Numbering } from "../../analysis/numbering.ts";
import { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { ByteSink } from "../../support/byte-writer.ts";
import { listOf } from "../../support/lists.ts";
import { encodeText } from "../../support/text.ts";
import { USED_LISTS } from "./groups.ts";
import { contentsOf, headerOf, partsOf, propertiesOf } from "./parts.ts";
import type { UnitPlan } from "./plan.ts";

// A value is one word: a tag in the low bits, and above it a number, or the length of the list that follows.
const TAG_BITS = 2;
const [OTHER, LIST, INSTRUCTION, BLOCK] = [0, 1, 2, 3];
/** The words of `null` and `undefined`, which have the first numbers. */
const [NULL, UNDEFINED] = [0, 1 << TAG_BITS];

const BUFFER_WORDS = 1 << 12;
const INSTRUCTION_WORDS = 7;

class Fingerprint {
  private readonly plan: UnitPlan;
  private readonly sink: ByteSink;
  private readonly words = new Int32Array(BUFFER_WORDS + INSTRUCTION_WORDS);
  private count = 0;

  private readonly instructions = new Numbering("instruction");
  private readonly blocks = new Numbering("block");
  /** The word of every other value. */
  private readonly others = new Map<unknown, number>().set(null, NULL).set(undefined, UNDEFINED);
  /** What is not made of other values comes after all words. A null holds the place of each object. */
  private readonly primitives = listOf<unknown>();
  private readonly data = listOf<Uint8Array>();

  constructor(plan: UnitPlan, sink: ByteSink) {
    this.plan = plan;
    this.sink = sink;
  }

  write(mentioned: readonly GlobalValue[]): void {
    const { plan } = this;
    const usedLists = USED_LISTS.map((name) => plan.entriesOf(name));
    this.addList([plan.isFirst, headerOf(plan.split.module), usedLists, mentioned]);
    for (const global of mentioned) if (global instanceof IRFunction && plan.hasWhole(global)) this.addBody(global);
    // The map grows as it is read.
    this.others.forEach(this.addParts, this);
    this.flush();
    this.sink(encodeText(JSON.stringify(this.primitives)));
    for (const bytes of this.data) this.sink(bytes);
  }

  private addParts(_word: number, value: unknown): void {
    if (typeof value !== "object" || value === null) {
      this.primitives.push(typeof value === "bigint" ? [String(value)] : value);
      return;
    }
    this.primitives.push(null);
    this.addList(value instanceof GlobalValue ? this.partsOfGlobal(value) : partsOf(value));
    if (value instanceof Uint8Array) this.data.push(value);
  }

  private flush(): void {
    this.sink(new Uint8Array(this.words.buffer, 0, 4 * this.count));
    this.count = 0;
  }

  private partsOfGlobal(global: GlobalValue): unknown[] {
    const { plan } = this;
    // The unit never has the module's name for what is private, and a string's name shifts with each one that is added.
    const name = global.linkage === "private" ? null : global.name;
    const contents = plan.hasWhole(global) ? contentsOf(global) : null;
    return [propertiesOf(global), name, plan.nameOf(global), plan.roleOf(global), contents];
  }

  private addBody(fn: IRFunction): void {
    const { words } = this;
    for (let block = fn.firstBlock; block !== undefined; block = block.next) {
      this.addList([block, block.name, block.trailingRecords]);
      for (let each = block.first; each !== undefined; each = each.next) {
        const { variant, type, name, first, second, rest, notes } = each;
        if (this.count >= BUFFER_WORDS) this.flush();
        const { count } = this;
        words[count] = this.wordOf(each);
        words[count + 1] = variant.info.index;
        words[count + 2] = variant.bits;
        words[count + 3] = variant.detail === null ? NULL : this.wordOfOther(variant.detail);
        words[count + 4] = this.wordOfOther(type);
        words[count + 5] = this.wordOf(first);
        words[count + 6] = this.wordOf(second);
        this.count = count + INSTRUCTION_WORDS;
        if (rest !== null || notes !== null || name !== "") this.addList([name, rest, notes]);
      }
    }
    this.addList([]);
  }

  private addList(values: readonly unknown[]): void {
    const { words } = this;
    if (this.count >= BUFFER_WORDS) this.flush();
    words[this.count++] = (values.length << TAG_BITS) | LIST;
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (this.count >= BUFFER_WORDS) this.flush();
      if (Array.isArray(value)) this.addList(value);
      else words[this.count++] = value === undefined ? UNDEFINED : this.wordOf(value);
    }
  }

  private wordOf(value: unknown): number {
    if (value === null) return NULL;
    if (value instanceof Instruction) {
      const number = this.instructions.indexOf(value);
      return ((number === NONE ? this.instructions.add(value) : number) << TAG_BITS) | INSTRUCTION;
    }
    if (value instanceof Block) {
      const number = this.blocks.indexOf(value);
      return ((number === NONE ? this.blocks.add(value) : number) << TAG_BITS) | BLOCK;
    }
    return this.wordOfOther(value);
  }

  private wordOfOther(value: unknown): number {
    let word = this.others.get(value);
    if (word === undefined) {
      word = (this.others.size << TAG_BITS) | OTHER;
      this.others.set(value, word);
    }
    return word;
  }
}

/**
 * `mentioned` are the globals that the unit's text has, in its order. The module must have no compile unit, of which
 * each unit gets only a part. The sink must not keep the bytes.
 */
export function writeFingerprint(plan: UnitPlan, mentioned: readonly GlobalValue[], sink: ByteSink): void {
  new Fingerprint(plan, sink).write(mentioned);
}

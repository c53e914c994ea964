// Assigns output names to a function's arguments, blocks and results. In memory, values may share a name, or have one
// that LLVM would reject. Writers and messages get unique, valid names from here, without changing the IR.

import type { Block } from "../ir/block.ts";
import type { Argument, IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import { voidType } from "../ir/types.ts";
import { listOf } from "../support/lists.ts";
import { decodeText, encodeText, LONE_SURROGATE } from "../support/text.ts";
import { NONE, Numbering } from "./numbering.ts";

export type Local = Argument | Block | Instruction;

/** The number that LLVM's text gives to a value with no name, or else the value's name as the writer spelled it. */
export type Label<Spelling> = number | Spelling;

/** LLVM refuses text with a local name of more bytes. */
const MAX_NAME_BYTES = 1024;
const SUFFIX_ROOM = 12;
/** Bounds the table of names, for a program in which no two functions use the same ones. */
const MAX_KEPT_NAMES = 1 << 14;

/** A valid name. Functions mostly use the same few, so each is checked and spelled once. */
interface Name<Spelling> {
  readonly text: string;
  readonly spelling: Spelling;
  /** The last `load` in which a value took it. */
  takenIn: number;
}

/** A value that still needs a label, at `labels[index]`, since an earlier one has its name. */
interface Repeat<Spelling> {
  readonly name: Name<Spelling>;
  readonly labels: Label<Spelling>[];
  readonly index: number;
}

/** Labels the local values of one function after another. A name that is taken gets a suffix such as `.1`. */
export class LocalNames<Spelling extends object | string> {
  /** The function that is loaded. */
  owner: IRFunction | undefined = undefined;
  readonly blocks = new Numbering("block");
  /** The instructions that give a value. */
  readonly results = new Numbering("instruction");
  /** By `Argument.index`, and by the numbers in `blocks` and `results`. */
  readonly paramLabels: Label<Spelling>[] = listOf();
  readonly blockLabels: Label<Spelling>[] = listOf();
  readonly resultLabels: Label<Spelling>[] = listOf();

  private readonly spell: (name: string) => Spelling;
  private readonly names = new Map<string, Name<Spelling>>();
  private readonly repeats: Repeat<Spelling>[] = listOf();
  private loads = 0;
  private nextNumber = 0;

  /** `spell` turns a valid name into whatever the writer wants to keep for it. */
  constructor(spell: (name: string) => Spelling) {
    this.spell = spell;
  }

  /** `firstBlock` is for a function that has let its blocks go. */
  load(owner: IRFunction, firstBlock: Block | undefined = owner.firstBlock): this {
    const { blocks, results } = this;
    this.unload();
    this.owner = owner;
    this.loads++;
    this.nextNumber = 0;
    if (this.names.size > MAX_KEPT_NAMES) this.names.clear();

    for (const { name, index } of owner.params) this.label(name, this.paramLabels, index);
    for (let block = firstBlock; block !== undefined; block = block.next) {
      this.label(block.name, this.blockLabels, blocks.add(block));
      for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
        if (instruction.type !== voidType) this.label(instruction.name, this.resultLabels, results.add(instruction));
      }
    }
    // Suffixes come last, so that no value loses its own name to one.
    if (this.repeats.length > 0) this.addSuffixes();
    return this;
  }

  /** Leaves no value with a label. */
  unload(): void {
    this.owner = undefined;
    this.blocks.clear();
    this.results.clear();
  }

  /** The label of a value, or undefined if it is not in the function. So it is for the three methods that follow. */
  of(value: Local): Label<Spelling> | undefined {
    if (value.kind === "instruction") return this.ofResult(value);
    return value.kind === "block" ? this.ofBlock(value) : this.ofParam(value);
  }

  ofResult(instruction: Instruction): Label<Spelling> | undefined {
    const index = this.results.indexOf(instruction);
    return index === NONE ? undefined : this.resultLabels[index];
  }

  ofBlock(block: Block): Label<Spelling> | undefined {
    const index = this.blocks.indexOf(block);
    return index === NONE ? undefined : this.blockLabels[index];
  }

  ofParam(param: Argument): Label<Spelling> | undefined {
    return param.function === this.owner ? this.paramLabels[param.index] : undefined;
  }

  private label(text: string, labels: Label<Spelling>[], index: number): void {
    if (text === "") {
      labels[index] = this.nextNumber++;
      return;
    }
    const name = this.find(text);
    labels[index] = name.spelling;
    if (name.takenIn === this.loads) this.repeats.push({ name, labels, index });
    name.takenIn = this.loads;
  }

  private find(text: string): Name<Spelling> {
    return this.names.get(text) ?? this.learn(text);
  }

  private learn(given: string): Name<Spelling> {
    const text = validName(given, MAX_NAME_BYTES);
    const name = this.names.get(text) ?? { text, spelling: this.spell(text), takenIn: 0 };
    this.names.set(given, name).set(text, name);
    return name;
  }

  private addSuffixes(): void {
    const lastSuffixes = new Map<string, number>();
    for (const { name, labels, index } of this.repeats) {
      const base = validName(name.text, MAX_NAME_BYTES - SUFFIX_ROOM);
      let suffix = lastSuffixes.get(base) ?? 0;
      let candidate = name;
      while (candidate.takenIn === this.loads) candidate = this.find(`${base}.${++suffix}`);
      lastSuffixes.set(base, suffix);
      candidate.takenIn = this.loads;
      labels[index] = candidate.spelling;
    }
    this.repeats.length = 0;
  }
}

/** Replaces the NULs of a name, spells it as its bytes read back, and cuts it to a length that LLVM takes. */
function validName(name: string, maxBytes: number): string {
  if (name.length * 3 <= maxBytes && !name.includes("\0") && !LONE_SURROGATE.test(name)) return name;
  return decodeText(encodeText(name.replaceAll("\0", "_")).subarray(0, maxBytes));
}

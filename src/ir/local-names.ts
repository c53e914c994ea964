import { decodeText, encodeText } from "../support/text.ts";
import type { Block } from "./block.ts";
import type { Argument, IRFunction } from "./function.ts";
import type { Instruction } from "./instruction.ts";
import { CLAIMED, NOT_SHORT, ShortNames } from "./short-names.ts";
import { voidType } from "./types.ts";

type Local = Argument | Block | Instruction;

/** LLVM refuses text with a local name of more bytes. */
const MAX_NAME_BYTES = 1024;
const SUFFIX_ROOM = 12;
const NOT_PLAIN_ASCII = /[\0\u0080-\uffff]/;

/** Readies the local values of one function after another for output. */
export class LocalNames {
  /** It has an entry for each named value, in the order of the function's text. */
  readonly short = new ShortNames();
  private readonly others = new Set<string>();
  /** The values that cannot keep their names as they are. */
  private readonly unsettled: Local[] = [];

  /**
   * A name that an earlier value has gets a suffix such as `.1`, and one that LLVM would refuse is mended. A value
   * with no name gets in its `slot` the number that LLVM's text gives it, and a named one `~entry`, which is negative.
   */
  settle(owner: IRFunction): void {
    this.short.clear();
    if (this.others.size > 0) this.others.clear();
    let number = 0;
    for (const param of owner.params) param.slot = param.name.length === 0 ? number++ : this.add(param, param.name);
    for (let block = owner.firstBlock; block !== undefined; block = block.next) {
      block.slot = block.name.length === 0 ? number++ : this.add(block, block.name);
      for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
        if (instruction.type === voidType) continue;
        const { name } = instruction;
        instruction.slot = name.length === 0 ? number++ : this.add(instruction, name);
      }
    }
    if (this.unsettled.length > 0) this.rename(this.unsettled.splice(0));
  }

  /** Copies the name that a slot stands for to where there is room, and gives its length; or 0 if it is not short. */
  put(view: DataView, at: number, slot: number): number {
    const { short } = this;
    const entry = ~slot;
    if (entry >= short.count) return 0;
    const length = short.lengths[entry];
    view.setFloat64(at, short.words[2 * entry], true);
    if (length > 8) view.setFloat64(at + 8, short.words[2 * entry + 1], true);
    return length;
  }

  private add(value: Local, name: string): number {
    const entry = this.short.addEntry();
    const outcome = this.short.claim(entry, name);
    if (outcome === CLAIMED) return ~entry;
    const isAscii = outcome === NOT_SHORT && name.length <= MAX_NAME_BYTES && !NOT_PLAIN_ASCII.test(name);
    if (!(isAscii && this.claimOther(name))) this.unsettled.push(value);
    return ~entry;
  }

  private claimOther(name: string): boolean {
    return this.others.size < this.others.add(name).size;
  }

  private tryName(value: Local, name: string): boolean {
    value.name = name;
    const outcome = this.short.claim(~value.slot, name);
    return outcome === NOT_SHORT ? this.claimOther(name) : outcome === CLAIMED;
  }

  private rename(values: readonly Local[]): void {
    const repeats = values.filter((value) => !this.tryName(value, mend(value.name, MAX_NAME_BYTES)));
    const lastSuffixes = new Map<string, number>();
    for (const value of repeats) {
      const base = mend(value.name, MAX_NAME_BYTES - SUFFIX_ROOM);
      let suffix = (lastSuffixes.get(base) ?? 0) + 1;
      while (!this.tryName(value, `${base}.${suffix}`)) suffix++;
      lastSuffixes.set(base, suffix);
    }
  }
}

/** Replaces the NULs of a name, spells it as its bytes read back, and cuts it to a length that LLVM takes. */
function mend(name: string, maxBytes: number): string {
  if (name.length * 3 <= maxBytes && !/[\0\p{Cs}]/u.test(name)) return name;
  return decodeText(encodeText(name.replaceAll("\0", "_")).subarray(0, maxBytes));
}

let shared: LocalNames | undefined;

/** See {@link LocalNames.settle}. This is for callers that need only the names and slots. */
export function settleLocalNames(owner: IRFunction): void {
  shared ??= new LocalNames();
  shared.settle(owner);
}

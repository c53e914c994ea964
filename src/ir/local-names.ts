import { decodeText, encodeText } from "../support/text.ts";
import type { Block } from "./block.ts";
import type { Argument, IRFunction } from "./function.ts";
import type { Instruction } from "./instruction.ts";
import { voidType } from "./types.ts";

type Local = Argument | Block | Instruction;

/** LLVM refuses text with a local name of more bytes. */
const MAX_NAME_BYTES = 1024;
const SUFFIX_ROOM = 12;

/** A set of names that is emptied in constant time and allocates nothing, which a Set for each function would. */
class NameSet {
  private names: string[] = [];
  private rounds = new Int32Array(0);
  private round = 0;
  private size = 0;

  clear(): void {
    this.round++;
    this.size = 0;
    if (this.rounds.length > KEPT_CAPACITY || this.round === 2 ** 30) this.reset(KEPT_CAPACITY);
  }

  /** Adds a name, and says whether it did. It leaves out one that it has, and with `plainOnly` one that is not ASCII. */
  add(name: string, plainOnly: boolean): boolean {
    if (this.size * 2 >= this.rounds.length) this.grow();
    const { names, rounds, round } = this;
    let hash = 0;
    let seen = 0;
    for (let index = 0; index < name.length; index++) {
      const code = name.charCodeAt(index);
      hash = Math.imul(hash ^ code, 0x9e3779b1);
      seen |= code - 1; // A NUL sets every bit.
    }
    if (plainOnly && (seen >>> 7 !== 0 || name.length > MAX_NAME_BYTES)) return false;
    const mask = rounds.length - 1;
    let at = hash >>> Math.clz32(mask);
    for (; rounds[at] === round; at = (at + 1) & mask) if (names[at] === name) return false;
    rounds[at] = round;
    names[at] = name;
    this.size++;
    return true;
  }

  private grow(): void {
    const held = this.names.filter((_, at) => this.rounds[at] === this.round);
    this.reset(Math.max(KEPT_CAPACITY, this.rounds.length * 4));
    for (const name of held) this.add(name, false);
  }

  private reset(capacity: number): void {
    this.names = new Array(capacity).fill("");
    this.rounds = new Int32Array(capacity);
    this.round = 1;
    this.size = 0;
  }
}

const KEPT_CAPACITY = 1024;
const taken = new NameSet();

/**
 * Readies a function's local values for output. A name that an earlier value has gets a suffix such as `.1`, and each
 * value with no name gets in its `slot` the number that LLVM's text gives it. Named values get the slot -1.
 * A name that LLVM would refuse is mended.
 */
export function settleLocalNames(owner: IRFunction): void {
  const repeats: Local[] = [];
  let number = 0;
  taken.clear();
  for (const param of owner.params) param.slot = claim(param, param.name, repeats) ? -1 : number++;
  for (let block = owner.firstBlock; block; block = block.next) {
    block.slot = claim(block, block.name, repeats) ? -1 : number++;
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      if (instruction.type !== voidType)
        instruction.slot = claim(instruction, instruction.name, repeats) ? -1 : number++;
    }
  }
  if (repeats.length > 0) renameRepeats(repeats.filter((value) => !claimMended(value)));
}

/** Takes a value's name, and says whether it has one. */
function claim(value: Local, name: string, repeats: Local[]): boolean {
  if (name.length === 0) return false;
  if (!taken.add(name, true)) repeats.push(value);
  return true;
}

/** Replaces the NULs of a name, spells it as its bytes read back, and cuts it to a length that LLVM takes. */
function mend(name: string, maxBytes: number): string {
  if (name.length * 3 <= maxBytes && !/[\0\p{Cs}]/u.test(name)) return name;
  return decodeText(encodeText(name.replaceAll("\0", "_")).subarray(0, maxBytes));
}

function claimMended(value: Local): boolean {
  value.name = mend(value.name, MAX_NAME_BYTES);
  return taken.add(value.name, false);
}

function renameRepeats(repeats: readonly Local[]): void {
  const lastSuffixes = new Map<string, number>();
  for (const value of repeats) {
    const base = mend(value.name, MAX_NAME_BYTES - SUFFIX_ROOM);
    let suffix = lastSuffixes.get(base) ?? 0;
    do value.name = `${base}.${++suffix}`;
    while (!taken.add(value.name, false));
    lastSuffixes.set(base, suffix);
  }
}

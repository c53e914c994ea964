import type { Block } from "./block.ts";
import type { Argument, IRFunction } from "./function.ts";
import type { Instruction } from "./instruction.ts";
import { voidType } from "./types.ts";

type Local = Argument | Block | Instruction;

/**
 * Readies a function's local values for output. A name that an earlier value has gets a suffix such as `.1`, and each
 * value with no name gets in its `slot` the number that LLVM's text gives it. Named values get the slot -1.
 */
export function settleLocalNames(owner: IRFunction): void {
  const taken = new Set<string>();
  const repeats: Local[] = [];
  let number = 0;
  const settle = (value: Local): void => {
    if (value.name === "") {
      value.slot = number++;
      return;
    }
    value.slot = -1;
    if (taken.size === taken.add(value.name).size) repeats.push(value);
  };
  for (const param of owner.params) settle(param);
  for (let block = owner.firstBlock; block; block = block.next) {
    settle(block);
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      if (instruction.type !== voidType) settle(instruction);
    }
  }
  if (repeats.length > 0) renameRepeats(repeats, taken);
}

function renameRepeats(repeats: readonly Local[], taken: Set<string>): void {
  const lastSuffixes = new Map<string, number>();
  for (const value of repeats) {
    let suffix = lastSuffixes.get(value.name) ?? 1;
    while (taken.has(`${value.name}.${suffix}`)) suffix++;
    lastSuffixes.set(value.name, suffix);
    value.name = `${value.name}.${suffix}`;
    taken.add(value.name);
  }
}

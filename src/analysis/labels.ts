import type { Block } from "../ir/block.ts";
import type { Argument, IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import type { Instruction } from "../ir/instruction.ts";
import { spellName } from "../ir/spelling.ts";
import { voidType } from "../ir/types.ts";

export type Local = Argument | Block | Instruction;

/** Spells values as text does, such as `%sum`, `%3` or `@main`. Unlike the printer it changes nothing in the module. */
export class Labels {
  private readonly numbers = new Map<Local | GlobalValue, number>();
  private readonly numbered = new Set<object>();

  ofGlobal(global: GlobalValue): string {
    if (global.name !== "") return `@${spellName(global.name)}`;
    if (!this.numbered.has(global.module)) this.number(global.module, global.module.globals);
    return `@${this.numbers.get(global) ?? "<unnamed>"}`;
  }

  ofLocal(value: Local): string {
    if (value.name !== "") return `%${spellName(value.name)}`;
    const owner = value.kind === "instruction" ? value.block?.function : value.function;
    if (owner !== undefined && !this.numbered.has(owner)) this.number(owner, localsOf(owner));
    return `%${this.numbers.get(value) ?? "<unnamed>"}`;
  }

  private number(owner: object, values: readonly (Local | GlobalValue)[]): void {
    this.numbered.add(owner);
    let next = 0;
    for (const value of values) if (value.name === "") this.numbers.set(value, next++);
  }
}

/** A function's arguments, blocks and instructions that have a result, in the order of its text. */
export function localsOf(owner: IRFunction): Local[] {
  const locals: Local[] = [...owner.params];
  for (let block = owner.firstBlock; block; block = block.next) {
    locals.push(block);
    for (let at = block.first; at; at = at.next) if (at.type !== voidType) locals.push(at);
  }
  return locals;
}

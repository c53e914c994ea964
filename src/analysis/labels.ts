import type { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import type { IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import { voidType } from "../ir/types.ts";
import { type Local, LocalNames } from "./local-names.ts";

/** Spells values for messages as the module's text does, such as `%sum`, `%3` or `@main`. */
export class Labels {
  private readonly globalNumbers = new Map<IRModule, Map<GlobalValue, number>>();
  private readonly functions = new Map<IRFunction, LocalNames<string>>();

  ofGlobal(global: GlobalValue): string {
    if (global.name !== "") return `@${spellName(global.name)}`;
    let numbers = this.globalNumbers.get(global.module);
    if (numbers === undefined) {
      const unnamed = global.module.globals.filter(({ name }) => name === "");
      numbers = new Map(unnamed.map((member, number) => [member, number]));
      this.globalNumbers.set(global.module, numbers);
    }
    return `@${numbers.get(global) ?? "<unnamed>"}`;
  }

  ofLocal(value: Local): string {
    const owner = value.kind === "instruction" ? value.block?.function : value.function;
    const label = owner && this.namesIn(owner).of(value);
    return `%${label ?? (value.name === "" ? "<unnamed>" : spellName(value.name))}`;
  }

  private namesIn(owner: IRFunction): LocalNames<string> {
    const names = this.functions.get(owner) ?? new LocalNames(spellName).load(owner);
    this.functions.set(owner, names);
    return names;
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

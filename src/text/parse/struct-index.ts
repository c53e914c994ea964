import { StructFinder } from "../../analysis/named-structs.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { IRModule } from "../../ir/module.ts";
import type { StructType } from "../../ir/types.ts";

/**
 * Finds a module's named structs by name. A module has no table of them: they are whichever its globals use. So this
 * searches each global once, and all of them again only when asked to.
 */
export class StructIndex {
  private readonly module: IRModule;
  private readonly finder = new StructFinder();
  private readonly byName = new Map<string, StructType[]>();
  private readonly searched = new WeakSet<GlobalValue>();
  private listedCount = 0;

  constructor(module: IRModule) {
    this.module = module;
  }

  /** Those with a name, among the structs found so far and those that the module lists. */
  find(name: string): readonly StructType[] {
    const { structTypes } = this.module;
    while (this.listedCount < structTypes.length) this.finder.addType(structTypes[this.listedCount++]);
    for (const struct of this.finder.take()) {
      const key = struct.name as string;
      this.byName.set(key, [...(this.byName.get(key) ?? []), struct]);
    }
    return this.byName.get(name) ?? [];
  }

  /** Searches the globals that are new, or with `again` all, since a body can have grown. */
  search(again: boolean): void {
    for (const global of this.module.globals) {
      if (!again && this.searched.has(global)) continue;
      this.finder.addWhole(global);
      if (!(global instanceof IRFunction && global.isDeclaration)) this.searched.add(global);
    }
  }
}

const indexes = new WeakMap<IRModule, StructIndex>();

export function structIndexOf(module: IRModule): StructIndex {
  const index = indexes.get(module) ?? new StructIndex(module);
  indexes.set(module, index);
  return index;
}

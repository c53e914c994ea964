// What the units of a module have agreed on, and what follows from it for each.
import { CompoundConstant } from "../../ir/constants.ts";
import { GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import type { MetadataField, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import type { Value } from "../../ir/value.ts";
import { compileUnitFields } from "./compile-units.ts";
import type { Grouping } from "./groups.ts";

export interface Split extends Pick<Grouping, "repeated" | "pinned"> {
  readonly module: IRModule;
  /** The definitions that a unit other than their own may refer to. */
  readonly shared: ReadonlySet<GlobalValue>;
  /** The new names of those that were local. */
  readonly names: ReadonlyMap<GlobalValue, string>;
  readonly described: ReadonlyMap<MetadataField, GlobalValue>;
}

/** The global that an alias, or an entry of `llvm.used`, leads to. */
export function baseOf(value: Value | undefined): Value | undefined {
  return value instanceof CompoundConstant ? baseOf(value.operands[0]) : value;
}

export class UnitPlan {
  readonly split: Split;
  /** What the unit defines, in the module's order. */
  readonly members: ReadonlySet<GlobalValue>;
  readonly isFirst: boolean;

  constructor(split: Split, members: readonly GlobalValue[], isFirst: boolean) {
    this.split = split;
    this.members = new Set(members);
    this.isFirst = isFirst;
  }

  /** Whether the unit has a global as it is, and not a declaration of another unit's. */
  hasWhole(global: GlobalValue): boolean {
    return this.members.has(global) || global.isDeclaration || this.split.repeated.has(global);
  }

  nameOf(global: GlobalValue): string {
    // A string's name never reaches the object file, and its number would change with every string added before it.
    const isString = global instanceof GlobalVariable && global.linkage === "private" && global.comdat === undefined;
    return this.split.names.get(global) ?? (isString && !this.split.pinned.has(global) ? "" : global.name);
  }

  /** The fields of the unit's copy of a DICompileUnit. */
  fieldsOf(compileUnit: MetadataNode): MetadataField[] {
    return compileUnitFields(compileUnit, this.isFirst, (expression) => {
      const variable = this.split.described.get(expression);
      return variable === undefined ? this.isFirst : this.members.has(variable);
    });
  }

  /** The unit's entries of `llvm.used` or `llvm.compiler.used`. */
  entriesOf(listName: string): Value[] {
    const list = this.split.module.getVariable(listName)?.initializer;
    if (!(list instanceof CompoundConstant)) return [];
    return list.operands.filter((entry) => {
      const global = baseOf(entry);
      const isDefined = global instanceof GlobalValue && !global.isDeclaration && !this.split.repeated.has(global);
      return isDefined ? this.members.has(global) : this.isFirst;
    });
  }
}

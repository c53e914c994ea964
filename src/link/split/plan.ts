// What the units of a module have agreed on, and what follows from it for each.

import { CompoundConstant } from "../../ir/constants.ts";
import { type GlobalObject, GlobalValue, GlobalVariable, type Linkage } from "../../ir/globals.ts";
import type { MetadataField, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { ptr, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { compileUnitFields } from "./compile-units.ts";
import type { Grouping } from "./groups.ts";
import { needsSharedName } from "./shared-names.ts";

/** LLVM drops a `linkonce` definition that its own unit does not use. */
const KEPT_LINKAGES: Partial<Record<Linkage, Linkage>> = { linkonce: "weak", linkonce_odr: "weak_odr" };

export interface Split extends Pick<Grouping, "repeated" | "pinned" | "inAssembly"> {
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
  /** Functions of other units that it has copies of, only to inline them. */
  readonly borrowed: ReadonlySet<GlobalValue>;
  readonly isFirst: boolean;

  constructor(split: Split, members: readonly GlobalValue[], borrowed: ReadonlySet<GlobalValue>, isFirst: boolean) {
    this.split = split;
    this.members = new Set(members);
    this.borrowed = borrowed;
    this.isFirst = isFirst;
  }

  /** Whether the unit has a global as it is, and not a declaration of another unit's. */
  hasWhole(global: GlobalValue): boolean {
    return (
      this.members.has(global) || global.isDeclaration || this.split.repeated.has(global) || this.borrowed.has(global)
    );
  }

  /** Whether another unit's definition has a name by which this one can refer to it. */
  isReachable(global: GlobalValue): boolean {
    return !needsSharedName(global) || this.split.names.has(global);
  }

  /** How a global that the unit has whole differs from the module's. */
  changesTo(global: GlobalValue): Partial<Pick<GlobalObject, "linkage" | "visibility" | "comdat" | "dllStorage">> {
    const renamed = this.split.names.has(global) ? ({ linkage: "external", visibility: "hidden" } as const) : {};
    if (this.borrowed.has(global)) {
      return { ...renamed, linkage: "available_externally", comdat: undefined, dllStorage: undefined };
    }
    const kept = this.split.shared.has(global) ? KEPT_LINKAGES[global.linkage] : undefined;
    return kept ? { linkage: kept, ...renamed } : renamed;
  }

  nameOf(global: GlobalValue): string {
    // A string's name never reaches the object file, and its number would change with every string added before it.
    const isString = global instanceof GlobalVariable && global.linkage === "private" && global.comdat === undefined;
    return this.split.names.get(global) ?? (isString && !this.split.pinned.has(global) ? "" : global.name);
  }

  /** A bit for each set that a global is in. With its names, that is all that the plan knows of it. */
  roleOf(global: GlobalValue): number {
    const { module, repeated, pinned, shared, names } = this.split;
    const sets = [this.members, this.borrowed, repeated, pinned, shared, names];
    return sets.reduce((role, set) => 2 * role + Number(set.has(global)), Number(module.owns(global)));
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
    const listed = list instanceof CompoundConstant ? list.operands : [];
    const added = listName === "llvm.compiler.used" ? this.exportsInAssembly(listed[0]?.type ?? ptr) : [];
    return [...listed, ...added].filter((entry) => {
      const global = baseOf(entry);
      const isDefined = global instanceof GlobalValue && !global.isDeclaration && !this.split.repeated.has(global);
      return isDefined ? this.members.has(global) : this.isFirst;
    });
  }

  /** Those that a list of `type` can hold. A `linkonce` definition is the compiler's to drop in any case. */
  private exportsInAssembly(type: Type): GlobalValue[] {
    const isKept = (global: GlobalValue) =>
      !global.isDeclaration && !global.isLocal && !(global.linkage in KEPT_LINKAGES);
    return [...this.split.inAssembly].filter(
      (global) => isKept(global) && global.type === type && this.members.has(global),
    );
  }
}

// Copies one unit out of a module.
import { Module } from "../../build/module.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { CompoundConstant, ConstantAggregate } from "../../ir/constants.ts";
import { Copier } from "../../ir/copier.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalObject, GlobalValue, GlobalVariable, type Linkage } from "../../ir/globals.ts";
import type { MetadataField, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import type { Value } from "../../ir/value.ts";
import { compileUnitFields } from "./compile-units.ts";
import { USED_LISTS } from "./groups.ts";
import { needsSharedName } from "./shared-names.ts";

/** What all the units of a module have agreed on. */
export interface Split {
  readonly module: IRModule;
  readonly repeated: ReadonlySet<GlobalValue>;
  /** The definitions that a unit other than their own may refer to. */
  readonly shared: ReadonlySet<GlobalValue>;
  /** The new names of those that were local. */
  readonly names: ReadonlyMap<GlobalValue, string>;
  readonly described: ReadonlyMap<MetadataField, GlobalValue>;
}

/** LLVM drops a `linkonce` definition that its own unit does not use. */
const KEPT_LINKAGES: Partial<Record<Linkage, Linkage>> = { linkonce: "weak", linkonce_odr: "weak_odr" };
const HIDDEN = { linkage: "external", visibility: "hidden" } as const;
/** The back ends that cannot give one address two names, and those that we know too little about. */
const LACKS_ALIASES = ["nvptx", "bpf", undefined];

/** The global that an alias, or an entry of `llvm.used`, leads to. */
function baseOf(value: Value | undefined): Value | undefined {
  return value instanceof CompoundConstant ? baseOf(value.operands[0]) : value;
}

class UnitCopier {
  private readonly split: Split;
  private readonly members: ReadonlySet<GlobalValue>;
  private readonly isFirst: boolean;
  private readonly unit: Module;
  private readonly copier: Copier;
  private readonly copies = new Map<GlobalValue, GlobalValue>();
  private readonly unfilled: GlobalValue[] = [];

  constructor(split: Split, members: readonly GlobalValue[], isFirst: boolean) {
    this.split = split;
    this.members = new Set(members);
    this.isFirst = isFirst;
    this.unit = new Module(split.module.name);
    this.copier = new Copier(this.unit, {
      type: (type) => type,
      global: (global) => this.copies.get(global) ?? this.bringOver(global),
      fields: (node) => this.fieldsOf(node),
    });
  }

  copy(): Module {
    const { unit, copier } = this;
    const { module } = this.split;
    unit.sourceFilename = module.sourceFilename;
    unit.copyTargetOf(module);
    if (this.isFirst) unit.assembly = module.assembly;
    for (const member of this.members) this.copyWhole(member);
    for (const name of USED_LISTS) this.copyUsedList(module.getVariable(name));
    for (const [name, nodes] of module.namedMetadata) {
      unit.namedMetadata.set(
        name,
        nodes.map((node) => copier.node(node)),
      );
    }
    // The list grows as it is read.
    for (const original of this.unfilled) copier.copyContents(original, this.copies.get(original) as GlobalValue);
    for (const member of this.members) this.keepLocalName(member);
    for (const comdat of [...unit.comdats.values()])
      comdat.selection = module.comdats.get(comdat.name)?.selection ?? "any";
    return unit;
  }

  private fieldsOf(node: MetadataNode): MetadataField[] {
    if (node.kind !== "DICompileUnit") return node.fields;
    return compileUnitFields(node, this.isFirst, (expression) => {
      const variable = this.split.described.get(expression);
      return variable === undefined ? this.isFirst : this.members.has(variable);
    });
  }

  private bringOver(global: GlobalValue): GlobalValue | undefined {
    if (!this.split.module.owns(global)) return undefined;
    return global.isDeclaration || this.split.repeated.has(global) ? this.copyWhole(global) : this.declare(global);
  }

  private nameOf(global: GlobalValue): string {
    // Such a name never reaches the object file, and its number would change with every string added before it.
    const isString = global.linkage === "private" && global.kind === "variable" && global.unnamedAddr !== undefined;
    const canDropName = isString && !this.isFirst && (global as GlobalVariable).comdat === undefined;
    return this.split.names.get(global) ?? (canDropName ? "" : global.name);
  }

  private copyWhole(original: GlobalValue): GlobalValue {
    const copy = this.unit.adopt(this.copier.blank(original, this.nameOf(original)));
    this.copier.copyProperties(original, copy);
    if (this.split.names.has(original)) Object.assign(copy, HIDDEN);
    else if (this.split.shared.has(original)) copy.linkage = KEPT_LINKAGES[copy.linkage] ?? copy.linkage;
    this.copies.set(original, copy);
    this.unfilled.push(original);
    return copy;
  }

  /** Declares what another unit defines. */
  private declare(original: GlobalValue): GlobalValue | undefined {
    const { unit, split } = this;
    if (needsSharedName(original) && !split.names.has(original)) return undefined;
    const [name, { valueType, type }] = [this.nameOf(original), original];
    const declaration =
      valueType.kind === "function"
        ? new IRFunction(unit, name, valueType, type.addressSpace)
        : new GlobalVariable(unit, name, valueType, type.addressSpace);
    this.copier.copyProperties(original, declaration);
    // On 32-bit Windows, an alias's symbol shows the convention of the function behind it.
    const aliasee = original.kind === "alias" ? baseOf(original.operand(0)) : undefined;
    if (aliasee instanceof IRFunction && declaration instanceof IRFunction) {
      declaration.callingConvention = aliasee.callingConvention;
    }
    // All the members of a comdat are in one unit, so this one has no use for it.
    if (original instanceof GlobalObject && original.comdat !== undefined) unit.comdats.delete(original.comdat.name);
    Object.assign(declaration, { linkage: "external", comdat: undefined, dllStorage: undefined });
    if (split.names.has(original)) Object.assign(declaration, HIDDEN);
    this.copies.set(original, declaration);
    return unit.adopt(declaration);
  }

  private copyUsedList(list: GlobalVariable | undefined): void {
    if (!(list?.initializer instanceof CompoundConstant)) return;
    const kept = list.initializer.operands.filter((entry) => {
      const global = baseOf(entry);
      const isDefined = global instanceof GlobalValue && !global.isDeclaration && !this.split.repeated.has(global);
      return isDefined ? this.members.has(global) : this.isFirst;
    });
    if (kept.length === 0) return;
    const type = arrayType(kept[0].type, kept.length);
    const copy = this.unit.adopt(this.copier.blank(list, list.name, type));
    this.copier.copyProperties(list, copy);
    const entries = kept.map((entry) => this.copier.value(entry));
    copy.setOperand(0, new ConstantAggregate(type, entries));
  }

  /** Leaves the name of a renamed symbol in the symbol table, for debuggers and profilers that have no debug info. */
  private keepLocalName(member: GlobalValue): void {
    const wasNamed = member.linkage === "internal" && member.name !== "" && this.split.names.has(member);
    const { target } = this.unit;
    if (!wasNamed || member.threadLocal || member.kind === "ifunc") return;
    if (target !== undefined && LACKS_ALIASES.includes(target.family)) return;
    this.unit.alias(member.name, this.copies.get(member) as GlobalValue, { linkage: "internal" });
  }
}

/** A module that defines `members`, and declares what they need from the other units. */
export function copyUnit(split: Split, members: readonly GlobalValue[], isFirst: boolean): Module {
  return new UnitCopier(split, members, isFirst).copy();
}

// Copies one unit out of a module.
import { Module } from "../../build/module.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { ConstantAggregate } from "../../ir/constants.ts";
import { Copier } from "../../ir/copier.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalObject, type GlobalValue, GlobalVariable, type Linkage } from "../../ir/globals.ts";
import { USED_LISTS } from "./groups.ts";
import { baseOf, type UnitPlan } from "./plan.ts";
import { needsSharedName } from "./shared-names.ts";

/** LLVM drops a `linkonce` definition that its own unit does not use. */
const KEPT_LINKAGES: Partial<Record<Linkage, Linkage>> = { linkonce: "weak", linkonce_odr: "weak_odr" };
const HIDDEN = { linkage: "external", visibility: "hidden" } as const;
/** The back ends that cannot give one address two names, and those that we know too little about. */
const LACKS_ALIASES = ["nvptx", "bpf", undefined];

export class UnitCopier {
  private readonly plan: UnitPlan;
  private readonly unit: Module;
  private readonly copier: Copier;
  private readonly copies = new Map<GlobalValue, GlobalValue>();
  private readonly unfilled: GlobalValue[] = [];

  constructor(plan: UnitPlan) {
    const { module } = plan.split;
    this.plan = plan;
    this.unit = new Module(module.name);
    this.unit.sourceFilename = module.sourceFilename;
    this.unit.copyTargetOf(module);
    this.copier = new Copier(this.unit, {
      type: (type) => type,
      global: (global) => this.copies.get(global) ?? this.bringOver(global),
      fields: (node) => (node.kind === "DICompileUnit" ? plan.fieldsOf(node) : node.fields),
    });
  }

  /** A module that defines the unit's members, and declares what they need from the other units. */
  copy(): Module {
    const { plan, unit, copier } = this;
    const { module } = plan.split;
    if (plan.isFirst) Object.assign(unit, { assembly: module.assembly, assemblyTargets: module.assemblyTargets });
    for (const member of plan.members) this.copyWhole(member);
    for (const name of USED_LISTS) this.copyUsedList(name);
    for (const [name, nodes] of module.namedMetadata) {
      const copies = nodes.map((node) => copier.node(node));
      unit.namedMetadata.set(name, copies);
    }
    // The list grows as it is read.
    for (const original of this.unfilled) copier.copyContents(original, this.copies.get(original) as GlobalValue);
    for (const member of plan.members) this.keepLocalName(member);
    return unit;
  }

  /** Declares what another unit defines. Only metadata can ask for one that has no name to be declared by. */
  declare(original: GlobalValue): GlobalValue | undefined {
    const { unit, plan } = this;
    const isRenamed = plan.split.names.has(original);
    if (needsSharedName(original) && !isRenamed) return undefined;
    const [name, { valueType, type }] = [plan.nameOf(original), original];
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
    if (isRenamed) Object.assign(declaration, HIDDEN);
    this.copies.set(original, declaration);
    return unit.adopt(declaration);
  }

  private bringOver(global: GlobalValue): GlobalValue | undefined {
    if (!this.plan.split.module.owns(global)) return undefined;
    return this.plan.hasWhole(global) ? this.copyWhole(global) : this.declare(global);
  }

  private copyWhole(original: GlobalValue): GlobalValue {
    const { names, shared } = this.plan.split;
    const copy = this.unit.adopt(this.copier.blank(original, this.plan.nameOf(original)));
    this.copier.copyProperties(original, copy);
    const comdat = original instanceof GlobalObject ? original.comdat : undefined;
    if (comdat !== undefined) this.unit.comdat(comdat.name, comdat.selection);
    if (names.has(original)) Object.assign(copy, HIDDEN);
    else if (shared.has(original)) copy.linkage = KEPT_LINKAGES[copy.linkage] ?? copy.linkage;
    this.copies.set(original, copy);
    this.unfilled.push(original);
    return copy;
  }

  private copyUsedList(name: string): void {
    const entries = this.plan.entriesOf(name).map((entry) => this.copier.value(entry));
    if (entries.length === 0) return;
    const type = arrayType(entries[0].type, entries.length);
    const list = this.unit.adopt(new GlobalVariable(this.unit, name, type, 0));
    Object.assign(list, { linkage: "appending", section: "llvm.metadata" });
    list.setOperand(0, new ConstantAggregate(type, entries));
  }

  /** Leaves the name of a renamed symbol in the symbol table, for debuggers and profilers that have no debug info. */
  private keepLocalName(member: GlobalValue): void {
    const wasNamed = member.linkage === "internal" && member.name !== "" && this.plan.split.names.has(member);
    const { target } = this.unit;
    if (!wasNamed || member.threadLocal || member.kind === "ifunc") return;
    if (target !== undefined && LACKS_ALIASES.includes(target.family)) return;
    this.unit.alias(member.name, this.copies.get(member) as GlobalValue, { linkage: "internal" });
  }
}

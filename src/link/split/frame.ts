// What a unit has besides its own definitions: the module's header, declarations, lists and aliases.
import type { Module } from "../../build/module.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { ConstantAggregate } from "../../ir/constants.ts";
import { Copier } from "../../ir/copier.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalObject, type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import type { Value } from "../../ir/value.ts";
import { USED_LISTS } from "./groups.ts";
import { baseOf, type UnitPlan } from "./plan.ts";

/** The back ends that cannot give one address two names, and those that we know too little about. */
const LACKS_ALIASES = ["nvptx", "bpf", undefined];

export class UnitFrame {
  private readonly plan: UnitPlan;
  private readonly unit: Module;
  /** Only for properties, which refer to no other global. */
  private readonly copier: Copier;

  /** Gives `unit`, which is empty, the module's header. */
  constructor(plan: UnitPlan, unit: Module) {
    const { module } = plan.split;
    this.plan = plan;
    this.unit = unit;
    this.copier = new Copier(unit, { type: (type) => type, global: () => undefined });
    unit.sourceFilename = module.sourceFilename;
    unit.copyTargetOf(module);
    if (plan.isFirst) Object.assign(unit, { assembly: module.assembly, assemblyTargets: module.assemblyTargets });
  }

  /** Declares what another unit defines. Only metadata can ask for one that has no name to be declared by. */
  declare(original: GlobalValue): GlobalValue | undefined {
    const { unit, plan } = this;
    if (!plan.isReachable(original)) return undefined;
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
    const { visibility = original.visibility } = plan.changesTo(original);
    Object.assign(declaration, { linkage: "external", visibility, comdat: undefined, dllStorage: undefined });
    return unit.adopt(declaration);
  }

  /** Adds the unit's part of `llvm.used` and `llvm.compiler.used`. `inUnit` gives what stands for an entry there. */
  addUsedLists(inUnit: (entry: Value) => Value): void {
    for (const name of USED_LISTS) {
      const entries = this.plan.entriesOf(name).map(inUnit);
      if (entries.length === 0) continue;
      const type = arrayType(entries[0].type, entries.length);
      const list = this.unit.adopt(new GlobalVariable(this.unit, name, type, 0));
      Object.assign(list, { linkage: "appending", section: "llvm.metadata" });
      list.setOperand(0, new ConstantAggregate(type, entries));
    }
  }

  /** Leaves the name of a renamed symbol in the symbol table, for debuggers and profilers that have no debug info. */
  keepLocalName(member: GlobalValue, inUnit: GlobalValue): void {
    const wasNamed = member.linkage === "internal" && member.name !== "" && this.plan.split.names.has(member);
    const { target } = this.unit;
    if (!wasNamed || member.threadLocal || member.kind === "ifunc") return;
    if (target !== undefined && LACKS_ALIASES.includes(target.family)) return;
    this.unit.alias(member.name, inUnit, { linkage: "internal" });
  }
}

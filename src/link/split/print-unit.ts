// Prints a unit straight from the module that was split, with no copy. For as long as that takes, the module's own
// objects are given the names and linkage that they have in the unit.
import { Module } from "../../build/module.ts";
import { GlobalObject, type GlobalValue } from "../../ir/globals.ts";
import type { IRModule } from "../../ir/module.ts";
import type { ByteSink } from "../../support/byte-writer.ts";
import { printForParser } from "../../text/print/for-parser.ts";
import { UnitFrame } from "./frame.ts";
import type { UnitPlan } from "./plan.ts";
import { UndoLog } from "./undo-log.ts";

/** Holds what a unit adds to the definitions that stay in the module. */
class UnitView extends Module {
  private readonly source: IRModule;

  constructor(source: IRModule) {
    super(source.name);
    this.source = source;
  }

  override owns(global: GlobalValue): boolean {
    return this.source.owns(global) || super.owns(global);
  }
}

/** `mentioned` are the unit's members, and the globals that they refer to or that metadata may. */
export function printUnit(plan: UnitPlan, mentioned: readonly GlobalValue[], sink: ByteSink, llvm: number): void {
  const { module } = plan.split;
  const unit = new UnitView(module);
  const frame = new UnitFrame(plan, unit);
  const whole = mentioned.filter((global) => plan.hasWhole(global));
  for (const global of mentioned) if (!plan.hasWhole(global)) frame.declare(global);
  for (const member of plan.members) frame.keepLocalName(member, member);
  frame.addUsedLists((entry) => entry);
  for (const [name, nodes] of module.namedMetadata) unit.namedMetadata.set(name, nodes);

  UndoLog.during((log) => {
    for (const global of mentioned) log.set(global, "symbol", plan.nameOf(global));
    for (const global of whole) {
      log.assign(global, plan.changesTo(global));
      if (global instanceof GlobalObject && global.comdat) unit.comdat(global.comdat.name, global.comdat.selection);
    }
    for (const node of module.namedMetadata.get("llvm.dbg.cu") ?? []) log.set(node, "fields", plan.fieldsOf(node));

    printForParser(unit, [...whole, ...unit.globals], sink, llvm);
  });
}

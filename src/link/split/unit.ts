// Copies one unit out of a module.
import { Module } from "../../build/module.ts";
import { Copier } from "../../ir/copier.ts";
import { GlobalObject, type GlobalValue } from "../../ir/globals.ts";
import { UnitFrame } from "./frame.ts";
import type { UnitPlan } from "./plan.ts";

/** A module that defines the unit's members, and declares what they need from the other units. */
export function copyUnit(plan: UnitPlan): Module {
  const { module } = plan.split;
  const unit = new Module(module.name);
  const frame = new UnitFrame(plan, unit);
  const copies = new Map<GlobalValue, GlobalValue | undefined>();
  const unfilled: [original: GlobalValue, copy: GlobalValue][] = [];
  const copier = new Copier(unit, {
    type: (type) => type,
    global: counterpartOf,
    fields: (node) => (node.kind === "DICompileUnit" ? plan.fieldsOf(node) : node.fields),
  });

  function copyWhole(original: GlobalValue): GlobalValue {
    const copy = unit.adopt(copier.blank(original, plan.nameOf(original)));
    copier.copyProperties(original, copy);
    const comdat = original instanceof GlobalObject ? original.comdat : undefined;
    if (comdat !== undefined && plan.borrowed.has(original)) unit.comdats.delete(comdat.name);
    else if (comdat !== undefined) unit.comdat(comdat.name, comdat.selection);
    unfilled.push([original, copy]);
    return Object.assign(copy, plan.changesTo(original));
  }

  function counterpartOf(global: GlobalValue): GlobalValue | undefined {
    if (!copies.has(global) && module.owns(global)) {
      copies.set(global, plan.hasWhole(global) ? copyWhole(global) : frame.declare(global));
    }
    return copies.get(global);
  }

  for (const member of plan.members) counterpartOf(member);
  frame.addUsedLists((entry) => copier.value(entry));
  for (const [name, nodes] of module.namedMetadata) {
    const copied = nodes.map((node) => copier.node(node));
    unit.namedMetadata.set(name, copied);
  }
  // The list grows as it is read.
  for (const [original, copy] of unfilled) copier.copyContents(original, copy);
  for (const member of plan.members) frame.keepLocalName(member, copies.get(member) as GlobalValue);
  return unit;
}

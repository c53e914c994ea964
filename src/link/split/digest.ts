// Text that determines a unit, printed straight from the module. A cache can look a unit up by it without the copy.
import { IRFunction } from "../../ir/function.ts";
import { type GlobalAlias, GlobalObject, type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import { MetadataNode } from "../../ir/metadata.ts";
import { spellStructBody, spellType } from "../../ir/type-spelling.ts";
import type { StructType, Type } from "../../ir/types.ts";
import type { ByteSink } from "../../support/byte-writer.ts";
import { printFunction, printIndirectSymbol, printVariable } from "../../text/print/global.ts";
import { NEWLINE, Printer } from "../../text/print/printer.ts";
import { USED_LISTS } from "./groups.ts";
import type { UnitPlan } from "./plan.ts";
import { UnitCopier } from "./unit.ts";

/** Prints a module's own objects under the names that they have in a unit, and notes what it has mentioned. */
class DigestPrinter extends Printer {
  readonly mentioned = new Set<GlobalValue>();
  readonly namedStructs = new Set<StructType>();
  private readonly plan: UnitPlan;

  override readonly spell = (type: Type): string =>
    spellType(type, (struct) => {
      this.namedStructs.add(struct);
      return this.structName(struct);
    });

  constructor(plan: UnitPlan, sink: ByteSink) {
    super(sink, plan.split.module);
    this.plan = plan;
  }

  override globalName(global: GlobalValue): void {
    const isOriginal = global.module === this.module;
    if (isOriginal) this.mentioned.add(global);
    const name = isOriginal ? this.plan.nameOf(global) : global.name;
    this.out.ascii("@");
    if (name === "") this.out.digits(this.numberGlobal(global));
    else this.out.name(name);
  }

  text(text: string): void {
    this.out.quoted(text);
    this.out.byte(NEWLINE);
  }

  global(global: GlobalValue): void {
    if (global instanceof IRFunction) printFunction(this, global);
    else if (global instanceof GlobalVariable) printVariable(this, global);
    else printIndirectSymbol(this, global as GlobalAlias);
  }
}

export function writeDigest(plan: UnitPlan, sink: ByteSink): void {
  const { module, shared } = plan.split;
  const printer = new DigestPrinter(plan, sink);
  const { batch } = printer.nodes;
  printer.text(JSON.stringify([module.name, module.sourceFilename, module.triple, module.statedLayout]));
  if (plan.isFirst) {
    const targets = module.assemblyTargets.map(({ text, properties }) => [text, ...properties]);
    printer.text(JSON.stringify([module.assembly, targets]));
  }

  // A node that has a number is not searched, so what only the other units keep of these is never reached.
  const compileUnits = new Set(module.namedMetadata.get("llvm.dbg.cu"));
  for (const node of compileUnits) batch.add(node);
  for (const [name, nodes] of module.namedMetadata) {
    printer.text(name);
    for (const node of nodes) printer.metadata(node);
  }
  for (const member of plan.members) printer.mentioned.add(member);
  for (const name of USED_LISTS) {
    printer.text(name);
    printer.typedList(plan.entriesOf(name));
  }

  const copier = new UnitCopier(plan);
  const printGlobal = (global: GlobalValue) => {
    const shown = plan.hasWhole(global) ? global : copier.declare(global);
    if (shown === undefined) return;
    const comdat = shown instanceof GlobalObject ? shown.comdat : undefined;
    const oldName = plan.members.has(global) && global.linkage === "internal" ? global.name : "";
    printer.text(`${shared.has(global)} ${comdat?.selection} ${oldName}`);
    printer.global(shown);
  };
  // Globals mention nodes, and nodes mention globals.
  const done = new Set<GlobalValue>();
  for (let index = 0; done.size < printer.mentioned.size || index < batch.count; ) {
    for (const global of printer.mentioned) {
      if (done.has(global)) continue;
      done.add(global);
      printGlobal(global);
    }
    for (; index < batch.count; index++) {
      const node = batch.items[index];
      printer.node(compileUnits.has(node) ? new MetadataNode(node.schema, plan.fieldsOf(node), true) : node);
    }
  }
  for (const text of printer.attributeGroups.keys()) printer.text(text);
  for (const struct of printer.namedStructs) printer.text(spellStructBody(struct, printer.spell));
  printer.out.flush();
}

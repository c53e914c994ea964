import { IRFunction } from "../../ir/function.ts";
import {
  type GlobalAlias,
  type GlobalIFunc,
  GlobalObject,
  type GlobalValue,
  GlobalVariable,
} from "../../ir/globals.ts";
import { type MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { StructFinder } from "../../ir/named-structs.ts";
import { spellStructBody } from "../../ir/type-spelling.ts";
import type { StructType } from "../../ir/types.ts";
import { type ByteSink, Literal } from "../../support/byte-writer.ts";
import { encodeText } from "../../support/text.ts";
import { printFunction, printIndirectSymbol, printVariable } from "./global.ts";
import { inKindOrder, NEWLINE, Printer, spellMetadataName } from "./printer.ts";

const EQUALS = new Literal(" = ");

/** Writes the sections of a module's text. A whole module and a stream call for them in different orders. */
export class ModulePrinter {
  readonly printer: Printer;
  readonly structs = new StructFinder();
  private readonly module: IRModule;

  /** The sink gets the printer's own buffer, and must not keep it. */
  constructor(module: IRModule, sink: ByteSink) {
    this.module = module;
    this.printer = new Printer(sink, module);
  }

  /** Writes a whole module in LLVM's order, with LLVM's numbers. */
  printWhole(): void {
    for (const fn of this.module.functions) fn.checkNotReleased();
    this.printHeader();
    this.printGlobals(this.module.globals);
    this.printFooter();
  }

  /** Writes globals in the order given, after the assembly, structs and comdats. */
  printGlobals(globals: readonly GlobalValue[]): void {
    const { module, printer, structs } = this;
    for (const type of module.structTypes) structs.addType(type);
    for (const global of globals) {
      if (global.name === "") printer.numberGlobal(global);
      structs.addGlobal(global);
      if (global instanceof IRFunction) structs.addBody(global);
    }
    this.printAssembly();
    this.printStructs(structs.take());
    this.printComdats();

    const firstFunction = globals.find((global) => global instanceof IRFunction);
    let previous: GlobalValue | undefined;
    for (const global of globals) {
      if (global === firstFunction) this.numberBeforeBodies(globals);
      if (global instanceof IRFunction) this.printFunction(global);
      else this.printData(global, global.kind !== previous?.kind);
      previous = global;
    }
  }

  private numberBeforeBodies(globals: readonly GlobalValue[]): void {
    const { printer } = this;
    for (const nodes of this.module.namedMetadata.values()) for (const node of nodes) printer.nodes.numberOf(node);
    for (const global of globals) {
      if (global instanceof IRFunction && !global.attributes.function.isEmpty) {
        printer.numberGroup(global.attributes.function);
      }
    }
  }

  printHeader(): void {
    const { module } = this;
    const { out } = this.printer;
    out.ascii("; ModuleID = '");
    out.escapedBytes(encodeText(module.name));
    out.ascii("'\n");
    if (module.sourceFilename !== undefined) this.printQuotedLine("source_filename = ", module.sourceFilename);
    if (module.statedLayout !== "") this.printQuotedLine("target datalayout = ", module.statedLayout);
    if (module.triple !== "") this.printQuotedLine("target triple = ", module.triple);
  }

  private printQuotedLine(lead: string, text: string): void {
    const { out } = this.printer;
    out.ascii(lead);
    out.quoted(text);
    out.byte(NEWLINE);
  }

  /** Writes items as a paragraph, if there are any. */
  private printSection<T>(items: readonly T[], print: (item: T) => void): void {
    if (items.length > 0) this.printer.out.byte(NEWLINE);
    for (const item of items) print(item);
  }

  private printAssembly(): void {
    const { assembly } = this.module;
    const lines = assembly === "" ? [] : assembly.replace(/\n$/, "").split("\n");
    this.printSection(lines, (line) => this.printQuotedLine("module asm ", line));
  }

  /** Defines structs. LLVM wants each defined before an instruction needs its size. */
  printStructs(found: readonly StructType[]): void {
    const { printer } = this;
    if (found.length === 0) return;
    const ordered = [...found.filter(({ name }) => name === ""), ...found.filter(({ name }) => name !== "")];
    for (const type of ordered) printer.structName(type);
    this.printSection(ordered, (type) => {
      printer.out.ascii(`${printer.structName(type)} = type ${spellStructBody(type, printer.spell)}\n`);
    });
  }

  private printComdats(): void {
    const { out } = this.printer;
    const comdats = new Map(this.module.comdats);
    for (const global of this.module.globals) {
      if (global instanceof GlobalObject && global.comdat !== undefined) comdats.set(global.comdat.name, global.comdat);
    }
    for (const { name, selection } of comdats.values()) {
      out.ascii("\n$");
      out.name(name);
      out.ascii(` = comdat ${selection}\n`);
    }
  }

  /** Writes a variable, alias or ifunc. */
  private printData(global: GlobalValue, startsParagraph: boolean): void {
    const { printer } = this;
    if (startsParagraph) printer.out.byte(NEWLINE);
    if (global instanceof GlobalVariable) printVariable(printer, global);
    else printIndirectSymbol(printer, global as GlobalAlias | GlobalIFunc);
  }

  printFunction(fn: IRFunction): void {
    this.printer.out.byte(NEWLINE);
    for (const { node } of inKindOrder(fn.attachments)) this.printer.nodes.numberOf(node);
    printFunction(this.printer, fn);
  }

  /** Writes the attribute groups and the metadata, and flushes. `waiting` are nodes of a stream's earlier batches. */
  printFooter(waiting: readonly MetadataNode[] = []): void {
    const { printer } = this;
    const { out } = printer;
    this.printSection([...printer.attributeGroups], ([text, number]) =>
      out.ascii(`attributes #${number} = { ${text} }\n`),
    );
    this.printSection([...this.module.namedMetadata], ([name, nodes]) => {
      out.ascii(`${spellMetadataName(name)} = !{`);
      for (const [index, node] of nodes.entries()) {
        if (index > 0) out.ascii(", ");
        printer.metadata(node);
      }
      out.ascii("}\n");
    });
    const { batch } = printer.nodes;
    if (waiting.length + batch.count > 0) out.byte(NEWLINE);
    for (const node of waiting) this.printNode(node);
    // A node that changed since it was numbered can bring up more, which the loop then reaches too.
    for (let index = 0; index < batch.count; index++) this.printNode(batch.items[index]);
    out.flush();
  }

  /** Defines a node that has a number. */
  printNode(node: MetadataNode): void {
    const { printer } = this;
    this.printStructsOf(node);
    printer.metadata(node);
    printer.out.literal(EQUALS);
    printer.node(node);
    printer.out.byte(NEWLINE);
  }

  /** A struct that only metadata uses is defined late, which spares a walk of all nodes before the first line. */
  private printStructsOf({ fields }: MetadataNode): void {
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      if (!(field instanceof ValueMetadata) || field.value.kind === "int") continue;
      this.structs.addValue(field.value);
      this.printStructs(this.structs.take());
    }
  }
}

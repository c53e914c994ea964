import { refuseArgument } from "../../ir/arguments.ts";
import type { IRFunction } from "../../ir/function.ts";
import { GlobalObject } from "../../ir/globals.ts";
import { type MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { IRModule } from "../../ir/module.ts";
import { StructFinder } from "../../ir/named-structs.ts";
import { forEachFunction } from "../../ir/prefetch.ts";
import { spellStructBody } from "../../ir/type-spelling.ts";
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

  constructor(module: IRModule, sink: ByteSink, isStream: boolean) {
    const operation = isStream ? "ModuleStream" : "printModule";
    if (!(module instanceof IRModule)) refuseArgument(operation, "a module", module);
    if (typeof sink !== "function") refuseArgument(operation, "a function that gets the bytes", sink);
    this.module = module;
    this.printer = new Printer(sink, module, isStream);
  }

  /** Writes a whole module in LLVM's order, with LLVM's numbers. */
  printWhole(): void {
    for (const fn of this.module.functions) fn.checkNotReleased();
    this.printHeader();
    this.printRest([]);
  }

  /** Writes all but the header and the released functions. `waitingNodes` have numbers but are not yet written. */
  printRest(waitingNodes: MetadataNode[]): void {
    const { module, printer, structs } = this;
    const functions = module.functions.filter((fn) => !fn.released);
    printer.nodes.unwritten = waitingNodes;
    for (const type of module.structTypes) structs.addType(type);
    for (const global of [...module.variables, ...module.aliases, ...module.ifuncs, ...functions]) {
      if (global.name === "") printer.numberGlobal(global);
      structs.addGlobal(global);
      if (global.kind === "function") structs.addBody(global);
    }
    this.printAssembly();
    this.printNewStructs();
    this.printComdats();
    this.printData();
    this.numberBeforeBodies(functions);
    forEachFunction(functions, (fn) => this.printFunction(fn));
    this.printFooter();
  }

  private numberBeforeBodies(functions: readonly IRFunction[]): void {
    const { printer } = this;
    for (const nodes of this.module.namedMetadata.values()) for (const node of nodes) printer.nodes.numberOf(node);
    for (const { attributes } of functions) if (!attributes.function.isEmpty) printer.numberGroup(attributes.function);
  }

  printHeader(): void {
    const { module } = this;
    const { out } = this.printer;
    out.ascii("; ModuleID = '");
    out.escapedBytes(encodeText(module.name));
    out.ascii("'\n");
    if (module.sourceFilename !== undefined) this.printQuotedLine("source_filename = ", module.sourceFilename);
    if (String(module.dataLayout) !== "") this.printQuotedLine("target datalayout = ", String(module.dataLayout));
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

  /** Defines the structs found since the last call. LLVM wants each defined before an instruction needs its size. */
  printNewStructs(): void {
    const { printer } = this;
    const found = this.structs.take();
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

  /** Writes the variables, aliases and ifuncs. */
  private printData(): void {
    const { module, printer } = this;
    this.printSection(module.variables, (variable) => printVariable(printer, variable));
    this.printSection(module.aliases, (alias) => printIndirectSymbol(printer, alias));
    this.printSection(module.ifuncs, (ifunc) => printIndirectSymbol(printer, ifunc));
  }

  printFunction(fn: IRFunction): void {
    this.printer.out.byte(NEWLINE);
    for (const { node } of inKindOrder(fn.attachments)) this.printer.nodes.numberOf(node);
    printFunction(this.printer, fn);
  }

  /** Writes the attribute groups and the metadata, and flushes. */
  private printFooter(): void {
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
    this.printNodes(() => true);
    out.flush();
  }

  /** Defines the numbered nodes that are ready. Gives the others, which are then the caller's to put back. */
  printNodes(isReady: (node: MetadataNode) => boolean): MetadataNode[] {
    const { printer } = this;
    const { out, nodes } = printer;
    const waiting: MetadataNode[] = [];
    if (nodes.unwritten.length > 0) out.byte(NEWLINE);
    // A node that changed since it was numbered can bring up more, which the loop then reaches too.
    for (const node of nodes.unwritten) {
      if (!isReady(node)) {
        waiting.push(node);
        continue;
      }
      this.printStructsOf(node);
      printer.metadata(node);
      out.literal(EQUALS);
      printer.node(node);
      out.byte(NEWLINE);
    }
    nodes.unwritten = [];
    return waiting;
  }

  /** A struct that only metadata uses is defined late, which spares a walk of all nodes before the first line. */
  private printStructsOf({ fields }: MetadataNode): void {
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      if (!(field instanceof ValueMetadata) || field.value.kind === "int") continue;
      this.structs.addValue(field.value);
      this.printNewStructs();
    }
  }
}

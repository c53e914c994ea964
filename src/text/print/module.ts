import { IRFunction } from "../../ir/function.ts";
import {
  type GlobalAlias,
  type GlobalIFunc,
  GlobalObject,
  type GlobalValue,
  GlobalVariable,
} from "../../ir/globals.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { forEachFunction } from "../../ir/prefetch.ts";
import { quote } from "../../ir/spelling.ts";
import { spellStructBody } from "../../ir/type-spelling.ts";
import type { StructType, Type } from "../../ir/types.ts";
import { type ByteSink, Literal } from "../../support/byte-writer.ts";
import { encodeText } from "../../support/text.ts";
import { assemblyParts } from "../../versions/assembly.ts";
import { printFunction, printIndirectSymbol, printVariable } from "./global.ts";
import { inKindOrder, NEWLINE, Printer, spellMetadataName } from "./printer.ts";

/**
 * Structs are defined at the top, where a reader looks for them. Searching all the code of a large module would add a
 * fifth to the time of printing it, so there a struct that only code uses is defined just before its first function.
 */
const MOST_FUNCTIONS_SEARCHED = 1000;

const EQUALS = new Literal(" = ");

/** Writes the sections of a module's text. A whole module and a stream call for them in different orders. */
export class ModulePrinter {
  readonly printer: Printer;
  /** Set by a stream: structs with no body yet, which wait here because `setBody` may still give them one. */
  waitingStructs: StructType[] | undefined = undefined;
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

  /**
   * Writes the assembly, the structs, the comdats and some of the globals. `first` are written ahead of the others, in
   * the order given, whatever their kinds.
   */
  printGlobals(globals: readonly GlobalValue[], first: readonly GlobalValue[] = []): void {
    const { module, printer } = this;
    const { structs } = printer;
    const functions = globals.filter((global) => global instanceof IRFunction);
    const data = [...first, ...globals.filter((global) => !(global instanceof IRFunction))];
    for (const global of globals) if (global.name === "") printer.numberGlobal(global);
    for (const type of module.structTypes) structs.addType(type);
    for (const global of data) structs.addWhole(global);
    if (functions.length <= MOST_FUNCTIONS_SEARCHED) for (const fn of functions) structs.addWhole(fn);
    this.printAssembly();
    printer.out.ascii(this.defineNewStructs());
    this.printComdats();

    for (const [index, global] of data.entries()) {
      if (global instanceof IRFunction) this.printFunction(global);
      else this.printData(global, index === 0 || global.kind !== data[index - 1].kind);
    }
    this.numberBeforeBodies(functions);
    forEachFunction(functions, (fn) => this.printFunction(fn));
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
    const { out } = this.printer;
    this.printSection(assemblyParts(this.module), ({ text, properties }) => {
      const lines = text.replace(/\n$/, "").split("\n");
      if (properties.size > 0) {
        out.ascii(`module asm(${Array.from(properties, ([name, value]) => `${name}: ${quote(value)}`).join(", ")})\n`);
      }
      for (const line of lines) this.printQuotedLine(properties.size > 0 ? "    " : "module asm ", line);
    });
  }

  /** The definitions of the structs found since the last call. LLVM needs each before any use of its size. */
  private defineNewStructs(): string {
    const { printer, waitingStructs } = this;
    if (waitingStructs === undefined && !printer.structs.hasFound) return "";
    const completed = waitingStructs?.filter((struct) => !struct.opaque) ?? [];
    for (const struct of completed) for (const field of struct.fields) printer.structs.addType(field);
    let found = [...completed, ...printer.structs.take()];
    if (found.length === 0) return "";
    if (waitingStructs !== undefined) {
      this.waitingStructs = [...waitingStructs, ...found].filter((struct) => struct.opaque);
      found = found.filter((struct) => !struct.opaque);
    }
    return this.defineStructs(found);
  }

  /** Defines the structs that a stream has waited for, with or without a body. */
  stopWaitingForStructs(): void {
    this.printer.out.ascii(this.defineNewStructs() + this.defineStructs(this.waitingStructs ?? []));
    this.waitingStructs = undefined;
  }

  private defineStructs(structs: readonly StructType[]): string {
    const { printer } = this;
    const spell = (type: Type): string => printer.spell(type);
    const ordered = [...structs.filter(({ name }) => name === ""), ...structs.filter(({ name }) => name !== "")];
    const names = ordered.map((type) => printer.structName(type));
    const lines = ordered.map((type, index) => `${names[index]} = type ${spellStructBody(type, spell)}\n`);
    return lines.length === 0 ? "" : `\n${lines.join("")}`;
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
    const { printer } = this;
    printer.out.hold();
    printer.out.byte(NEWLINE);
    const attachments = inKindOrder(fn.attachments);
    for (let index = 0; index < attachments.length; index++) printer.nodes.numberOf(attachments[index].node);
    printFunction(printer, fn);
    printer.out.release(this.defineNewStructs());
  }

  /** Writes the attribute groups and the metadata, and flushes. `waiting` are nodes of a stream's earlier batches. */
  printFooter(waiting: readonly MetadataNode[] = []): void {
    const { nodes, out } = this.printer;
    this.printAttributesAndNames();
    for (const node of waiting) nodes.numberOperands(node);
    this.printNodes(waiting.concat(nodes.batch.items.slice(0, nodes.batch.count)));
    out.flush();
  }

  /** Writes the attribute groups and the named metadata. */
  printAttributesAndNames(): void {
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
  }

  /** Defines nodes that have numbers. */
  printNodes(nodes: readonly MetadataNode[]): void {
    const { printer } = this;
    const { out, structs } = printer;
    // A struct that only metadata uses is defined late, which avoids a walk of all nodes before the first line.
    for (const constant of printer.nodes.constants.splice(0)) structs.addValue(constant);
    out.ascii(this.defineNewStructs());
    if (nodes.length > 0) out.byte(NEWLINE);
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index];
      printer.metadata(node);
      out.literal(EQUALS);
      printer.node(node);
      out.byte(NEWLINE);
    }
  }
}

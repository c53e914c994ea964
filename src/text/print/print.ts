import { refuseArgument } from "../../ir/arguments.ts";
import { Block } from "../../ir/block.ts";
import { Argument, IRFunction } from "../../ir/function.ts";
import { GlobalAlias, GlobalIFunc, GlobalVariable } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { MetadataNode } from "../../ir/metadata.ts";
import { IRModule } from "../../ir/module.ts";
import { Value } from "../../ir/value.ts";
import { checkVersion, DEFAULT_LLVM } from "../../ir/versions.ts";
import { type ByteSink, copyingSink } from "../../support/byte-writer.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { moduleFor } from "../../versions/index.ts";
import { printBlock, printFunction, printIndirectSymbol, printVariable } from "./global.ts";
import { printInstruction } from "./instruction.ts";
import { ModulePrinter } from "./module.ts";
import { newTextNames, Printer, type TextNames } from "./printer.ts";

/** V8's limit on the length of a string, rounded down. */
const MAX_STRING_LENGTH = 2 ** 29 - 2 ** 10;

/** How a module is printed. */
export interface PrintOptions {
  /**
   * The major version of the LLVM that will read the text, from 16 to 23. Defaults to 22. Anything that this version
   * cannot express throws an `UnsupportedError`.
   */
  llvm?: number;
}

/** How text is handed to a sink. */
export interface SinkOptions {
  /**
   * Passes the printer's own buffer to the sink, and overwrites it after the sink returns. This saves a copy if the
   * sink does not keep the bytes, such as one that calls `writeFileSync`. Off by default.
   */
  reuseBuffer?: boolean;
}

/** Checks the arguments of a function that writes a module to a sink, and gives the sink for the printer. */
export function checkedSink(operation: string, module: IRModule, sink: ByteSink, options: SinkOptions): ByteSink {
  if (!(module instanceof IRModule)) refuseArgument(operation, "a module", module);
  if (typeof sink !== "function") refuseArgument(operation, "a function that gets the bytes", sink);
  return options.reuseBuffer ? sink : copyingSink(sink);
}

/**
 * Writes a module as LLVM's text, in chunks. This is faster than `toString`, and has no size limit.
 * @example printModule(module, (bytes) => writeFileSync(fd, bytes));
 */
export function printModule(module: IRModule, sink: ByteSink, options: PrintOptions & SinkOptions = {}): void {
  checkOptions("Printing", options, ["llvm", "reuseBuffer"]);
  const write = checkedSink("printModule", module, sink, options);
  printFor(module, write, checkVersion(options.llvm ?? DEFAULT_LLVM));
}

/** Prints for a version of LLVM, as `moduleFor` has it. The sink gets the printer's own buffer, and must not keep it. */
export function printFor(module: IRModule, sink: ByteSink, llvm: number, toolTriple = ""): void {
  const text = new ModulePrinter(moduleFor(module, llvm, toolTriple), sink);
  text.printer.llvm = llvm;
  text.printWhole();
}

/** Gathers what `print` writes as a string. */
export function collectText(print: (sink: ByteSink) => void): string {
  const decoder = new TextDecoder();
  const pieces: string[] = [];
  let length = 0;
  print((bytes) => {
    length += bytes.length;
    if (length > MAX_STRING_LENGTH) throw new UsageError("The text is too long for a string. Use printModule.");
    // The printer escapes all but ASCII, so no character is split between two pieces.
    pieces.push(decoder.decode(bytes));
  });
  return pieces.join("");
}

function ownerOf(subject: Value | MetadataNode): IRFunction | undefined {
  if (subject instanceof Instruction) return subject.block?.function;
  return subject instanceof Block || subject instanceof Argument ? subject.function : undefined;
}

/** As `formatValue`. Passing the same `names` for many values of one unchanged function labels its values only once. */
export function formatWith(names: TextNames, subject: Value | MetadataNode): string {
  const owner = ownerOf(subject);
  if (owner === undefined) names.unload();
  else if (owner !== names.owner) names.load(owner);
  const text = collectText((sink) => {
    const printer = new Printer(sink, owner?.module, names);
    if (subject instanceof MetadataNode) printer.node(subject);
    else if (subject instanceof Instruction) printInstruction(printer, subject);
    else if (subject instanceof Block) printBlock(printer, subject);
    else if (subject instanceof IRFunction) printFunction(printer, subject);
    else if (subject instanceof GlobalVariable) printVariable(printer, subject);
    else if (subject instanceof GlobalAlias || subject instanceof GlobalIFunc) printIndirectSymbol(printer, subject);
    else printer.typed(subject);
    printer.out.flush();
  });
  return text.trim();
}

/**
 * The text of one function, global, block, instruction, constant or node, for messages and debugging. Metadata and
 * attribute groups are renumbered. So are a function's values, which takes a walk of the whole function even to format
 * one of them.
 */
export function formatValue(subject: Value | MetadataNode): string {
  if (!(subject instanceof Value || subject instanceof MetadataNode)) {
    refuseArgument("formatValue", "a value or a node (a module or a type has toString)", subject);
  }
  return formatWith(newTextNames(), subject);
}

// Prints text that only LLVM will read, in the order that its parser reads fastest. For anything that is used before it
// is defined, the parser makes a placeholder and replaces it later, and with debug info that is a tenth of Clang's time
// at -O0. So metadata, attributes and declarations come first here, and function bodies last.
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { IRModule } from "../../ir/module.ts";
import type { ByteSink } from "../../support/byte-writer.ts";
import { printFunction } from "./global.ts";
import { ModulePrinter } from "./module.ts";

/** Prints `globals` with the header and the named metadata of `module`. The sink must not keep the bytes. */
export function printForParser(module: IRModule, globals: readonly GlobalValue[], sink: ByteSink, llvm: number): void {
  // Printing the functions is what finds their metadata and structs, so their text has to wait.
  const functionText: Uint8Array[] = [];
  let isWaiting = false;
  const text = new ModulePrinter(module, (bytes) => (isWaiting ? functionText.push(bytes.slice()) : sink(bytes)));
  const { printer } = text;
  printer.llvm = llvm;

  const data = globals.filter((global) => !(global instanceof IRFunction));
  const all = globals.filter((global) => global instanceof IRFunction);
  const functions = [...all.filter((fn) => fn.isDeclaration), ...all.filter((fn) => !fn.isDeclaration)];
  // LLVM wants unnamed globals defined in the order of their numbers.
  for (const global of [...data, ...functions]) if (global.name === "") printer.numberGlobal(global);
  text.printHeader();
  text.printGlobals(data);
  printer.out.flush();

  isWaiting = true;
  for (const fn of functions) printFunction(printer, fn);
  printer.out.flush();
  isWaiting = false;

  text.printAttributesAndNames();
  text.printNodes(printer.nodes.operandsFirst());
  printer.out.flush();
  for (const bytes of functionText) sink(bytes);
}

import type { Module } from "../build/module.ts";
import type { IRFunction } from "../ir/function.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { spellName } from "../ir/spelling.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { ModulePrinter } from "../text/print/module.ts";
import { assertValid } from "../verify/verify.ts";

/** Options of a {@link ModuleStream}. */
export interface StreamOptions {
  /** Verify each function before it is written, and the rest at the end. Off unless given. */
  verify?: boolean;
}

/** The debug nodes that belong to one function. Others, such as types, may still grow, and so wait for the end. */
const LOCAL_NODES = new Set([
  "DILocation",
  "DILocalVariable",
  "DILexicalBlock",
  "DILexicalBlockFile",
  "DILabel",
  "DIAssignID",
]);

/**
 * Writes a module as text while it is being built, and frees each function's body once it is written. Only its
 * declaration stays in memory.
 * @example
 * const stream = new ModuleStream(module, (bytes) => writeSync(fd, bytes));
 * for (const source of program) stream.write(compileFunction(module, source));
 * stream.end();
 */
export class ModuleStream {
  private readonly module: Module;
  private readonly text: ModulePrinter;
  private readonly verifies: boolean;
  private readonly waitingNodes: MetadataNode[] = [];
  private readonly header: string;
  private ended = false;

  /** Writes the module's header, so its target must be set by now. */
  constructor(module: Module, sink: ByteSink, options: StreamOptions = {}) {
    checkOptions("ModuleStream", options, ["verify"]);
    this.module = module;
    this.text = new ModulePrinter(module, sink, true);
    this.verifies = options.verify ?? false;
    this.header = `${module.triple} ${module.dataLayout}`;
    this.text.printHeader();
  }

  /**
   * Writes a finished function, and releases its body. It can still be called and its address taken, but its name and
   * properties are fixed from now on, and so are the names of the globals and the fields of the structs that it uses.
   */
  write(fn: IRFunction): void {
    this.checkOpen();
    fn.checkNotReleased();
    if (!this.module.owns(fn) || fn.isDeclaration || fn.name === "") {
      throw new UsageError(`A stream writes its module's named definitions, and @${spellName(fn.name)} is not one.`);
    }
    if (this.verifies) assertValid(fn);
    const { text } = this;
    text.structs.addGlobal(fn);
    text.structs.addBody(fn);
    text.printNewStructs();
    text.printFunction(fn);
    if (text.printer.nodes.unwritten.length > 0) {
      const subprogram = fn.getMetadata("dbg");
      const waiting = text.printNodes((node) => node === subprogram || LOCAL_NODES.has(node.kind));
      for (const node of waiting) this.waitingNodes.push(node);
    }
    fn.release();
  }

  /** Writes all that is left: variables, declarations, functions that were not written singly, and metadata. */
  end(): void {
    this.checkOpen();
    const { module, text } = this;
    if (`${module.triple} ${module.dataLayout}` !== this.header) {
      throw new UsageError("The module's target changed after the stream had written it.");
    }
    if (this.verifies) assertValid(module);
    this.ended = true;
    text.printRest(this.waitingNodes);
  }

  private checkOpen(): void {
    if (this.ended) throw new UsageError("This stream has ended.");
  }
}

import type { Module } from "../build/module.ts";
import { refuseArgument } from "../ir/arguments.ts";
import { IRFunction } from "../ir/function.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { spellName } from "../ir/spelling.ts";
import { checkVersion, DEFAULT_LLVM } from "../ir/versions.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { ModulePrinter } from "../text/print/module.ts";
import { checkedSink, type SinkOptions } from "../text/print/print.ts";
import { assertValid } from "../verify/verify.ts";
import { isRecentGlobal, isRecentModule } from "../versions/recent-features.ts";
import { WrittenFunctions } from "./written-functions.ts";

/** Options of a {@link ModuleStream}. */
export interface StreamOptions extends SinkOptions {
  /** Verify each function before it is written, and the rest at the end. Off by default. */
  verify?: boolean;
  /** The version of LLVM to write for. A stream supports only the default: use `printModule` for the others. */
  llvm?: number;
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

const REFUSALS = {
  ended: "This stream has ended.",
  writing: "A stream cannot be written to from inside its own sink.",
  failed: "An earlier write to this stream failed, so its text is incomplete.",
};

function headerOf({ triple, statedLayout, sourceFilename }: Module): Record<string, string | undefined> {
  return { target: triple, "data layout": statedLayout, sourceFilename };
}

/**
 * Writes a module as text while it is being built, and frees each function's body once it is written. Only its
 * declaration stays in memory.
 * @example
 * const stream = new ModuleStream(module, (bytes) => writeFileSync(fd, bytes));
 * for (const source of parsedFunctions) stream.write(compileFunction(module, source));
 * stream.end();
 */
export class ModuleStream {
  private readonly module: Module;
  private readonly text: ModulePrinter;
  private readonly verifies: boolean;
  private readonly header: Readonly<Record<string, string | undefined>>;
  private readonly written = new WrittenFunctions();
  /** Nodes that have numbers but can still change. */
  private readonly waitingNodes: MetadataNode[] = [];
  private state: keyof typeof REFUSALS | "open" = "open";

  /** Writes the module's header, so its target and source file name must be set by now. */
  constructor(module: Module, sink: ByteSink, options: StreamOptions = {}) {
    checkOptions("ModuleStream", options, ["verify", "llvm", "reuseBuffer"]);
    this.text = new ModulePrinter(module, checkedSink("ModuleStream", module, sink, options));
    const llvm = checkVersion(options.llvm ?? DEFAULT_LLVM);
    if (llvm !== DEFAULT_LLVM) {
      throw new UnsupportedError(
        `A ModuleStream cannot write for LLVM ${llvm}, only for LLVM ${DEFAULT_LLVM}: converting a module for another ` +
          `version needs all of it at once. Use printModule with { llvm: ${llvm} }.`,
      );
    }
    this.module = module;
    this.verifies = options.verify ?? false;
    this.header = headerOf(module);
    this.text.printer.onGlobalUse = (global) => {
      global.isStreamed = true;
    };
    this.text.waitingStructs = [];
    this.text.printHeader();
  }

  /**
   * Writes a finished function, and frees its body. You can still call it and take its address. From then on, an edit
   * that would contradict the written text throws: at once for a method or setter, or in `end` for a plain field.
   */
  write(fn: IRFunction): void {
    this.checkOpen();
    if (!(fn instanceof IRFunction)) refuseArgument("write", "a function", fn);
    fn.checkNotReleased();
    if (!this.module.owns(fn) || fn.isDeclaration || fn.name === "") {
      throw new UsageError(
        `A stream can write only its module's named definitions, and @${spellName(fn.name)} is not one.`,
      );
    }
    const open = fn.blocks.find((block) => block.terminator === undefined);
    if (open !== undefined) {
      throw new UsageError(
        `A stream writes finished functions, but a block has no terminator (${open.describePlace()}).`,
      );
    }
    this.checkVersion(fn);
    this.written.checkCallee(fn);
    this.text.printer.blockAddresses.recheck(fn);
    if (this.verifies) assertValid(fn);
    this.whileWriting(() => this.writeFunction(fn));
    fn.release();
  }

  /** Writes all that is left: variables, declarations, functions that were not passed to `write`, and metadata. */
  end(): void {
    this.checkOpen();
    const { module, text } = this;
    this.written.check();
    this.checkVersion(module);
    for (const fn of module.functions) {
      if (!fn.released) text.printer.blockAddresses.recheck(fn);
      else if (!this.written.has(fn))
        throw new UsageError(`Another stream has taken the body of @${spellName(fn.name)}.`);
    }
    if (this.verifies) assertValid(module);
    this.whileWriting(() => {
      text.printer.onGlobalUse = undefined;
      text.printer.nodes.endBatch();
      text.stopWaitingForStructs();
      this.printRemainingGlobals();
      text.printFooter(this.waitingNodes);
    });
    this.state = "ended";
  }

  private writeFunction(fn: IRFunction): void {
    const { text } = this;
    const { nodes } = text.printer;
    nodes.endBatch();
    text.printFunction(fn);
    this.written.addDefinition(fn);
    for (const { isCall, first } of fn.instructions) {
      if (isCall && first instanceof IRFunction) this.written.addCallee(first);
    }

    const subprogram = fn.getMetadata("dbg");
    const own: MetadataNode[] = [];
    for (const node of nodes.batch.items.slice(0, nodes.batch.count)) {
      (node === subprogram || LOCAL_NODES.has(node.kind) ? own : this.waitingNodes).push(node);
    }
    text.printNodes(own);
    for (const node of own) node.freeze();
  }

  /** LLVM wants unnamed globals defined in the order of their numbers, which written code has fixed. */
  private printRemainingGlobals(): void {
    const { globalNumbers } = this.text.printer;
    const others = this.module.globals.filter(
      (global) => !globalNumbers.has(global) && !(global instanceof IRFunction && global.released),
    );
    this.text.printGlobals(others, [...globalNumbers.keys()]);
  }

  private checkVersion(subject: Module | IRFunction): void {
    if (!(subject instanceof IRFunction ? isRecentGlobal(subject) : isRecentModule(subject))) return;
    const name = subject instanceof IRFunction ? `@${spellName(subject.name)}` : "The module";
    throw new UnsupportedError(
      `${name} uses a feature that came after LLVM ${DEFAULT_LLVM}, the version that a ModuleStream writes for. ` +
        "Use printModule.",
    );
  }

  private whileWriting(write: () => void): void {
    this.state = "writing";
    try {
      write();
      this.state = "open";
    } catch (error) {
      this.state = "failed";
      throw error;
    }
  }

  private checkOpen(): void {
    if (this.state !== "open") throw new UsageError(REFUSALS[this.state]);
    for (const [part, value] of Object.entries(headerOf(this.module))) {
      if (value !== this.header[part]) throw new UsageError(`The module's ${part} changed after the stream wrote it.`);
    }
  }
}

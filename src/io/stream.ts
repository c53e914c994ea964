import type { Module } from "../build/module.ts";
import { refuseArgument } from "../ir/arguments.ts";
import { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { spellName } from "../ir/spelling.ts";
import type { StructType } from "../ir/types.ts";
import { checkVersion, NEWEST_LLVM } from "../ir/versions.ts";
import type { ByteSink } from "../support/byte-writer.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { ModulePrinter } from "../text/print/module.ts";
import { checkedSink, type SinkOptions } from "../text/print/print.ts";
import { NEWLINE } from "../text/print/printer.ts";
import { assertValid } from "../verify/verify.ts";
import { WrittenFunctions } from "./written-functions.ts";

/** Options of a {@link ModuleStream}. */
export interface StreamOptions extends SinkOptions {
  /** Verify each function before it is written, and the rest at the end. Off unless given. */
  verify?: boolean;
  /** The version of LLVM to write for. A stream refuses any but the default: use `printModule` for the others. */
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
 * for (const source of program) stream.write(compileFunction(module, source));
 * stream.end();
 */
export class ModuleStream {
  private readonly module: Module;
  private readonly text: ModulePrinter;
  private readonly verifies: boolean;
  private readonly header: Readonly<Record<string, string | undefined>>;
  private readonly written = new WrittenFunctions();
  /** Nodes that have numbers, and structs that had no body when they were met. They can still change. */
  private readonly waitingNodes: MetadataNode[] = [];
  private waitingStructs: StructType[] = [];
  private state: keyof typeof REFUSALS | "open" = "open";

  /** Writes the module's header, so its target and source file name must be set by now. */
  constructor(module: Module, sink: ByteSink, options: StreamOptions = {}) {
    checkOptions("ModuleStream", options, ["verify", "llvm", "reuseBuffer"]);
    this.text = new ModulePrinter(module, checkedSink("ModuleStream", module, sink, options));
    const llvm = checkVersion(options.llvm ?? NEWEST_LLVM);
    if (llvm !== NEWEST_LLVM) {
      throw new UnsupportedError(
        `A ModuleStream cannot write for LLVM ${llvm}, only for LLVM ${NEWEST_LLVM}: converting a module for another ` +
          `version needs all of it at once. Use printModule with { llvm: ${llvm} }.`,
      );
    }
    this.module = module;
    this.verifies = options.verify ?? false;
    this.header = headerOf(module);
    this.text.printer.onGlobalUse = (global) => {
      global.isStreamed = true;
    };
    this.text.printHeader();
  }

  /**
   * Writes a finished function, and releases its body. It can still be called and its address taken. An edit that the
   * written text cannot follow is refused from now on: by the call that makes it, or for a plain field by `end`.
   */
  write(fn: IRFunction): void {
    this.checkOpen();
    if (!(fn instanceof IRFunction)) refuseArgument("write", "a function", fn);
    fn.checkNotReleased();
    if (!this.module.owns(fn) || fn.isDeclaration || fn.name === "") {
      throw new UsageError(`A stream writes its module's named definitions, and @${spellName(fn.name)} is not one.`);
    }
    this.written.checkCallee(fn);
    this.text.printer.blockAddresses.recheck(fn);
    if (this.verifies) assertValid(fn);
    this.whileWriting(() => this.writeFunction(fn));
    fn.release();
  }

  /** Writes all that is left: variables, declarations, functions that were not written singly, and metadata. */
  end(): void {
    this.checkOpen();
    const { module, text } = this;
    this.written.check();
    for (const fn of module.functions) {
      if (!fn.released) text.printer.blockAddresses.recheck(fn);
      else if (!this.written.has(fn))
        throw new UsageError(`Another stream has taken the body of @${spellName(fn.name)}.`);
    }
    if (this.verifies) assertValid(module);
    this.whileWriting(() => {
      text.printer.onGlobalUse = undefined;
      text.printer.nodes.endBatch();
      this.printCompletedStructs();
      text.printStructs(this.waitingStructs);
      text.printGlobals(this.remainingGlobals());
      text.printFooter(this.waitingNodes);
    });
    this.state = "ended";
  }

  private writeFunction(fn: IRFunction): void {
    const { text } = this;
    const { nodes, out } = text.printer;
    nodes.endBatch();
    text.structs.addGlobal(fn);
    text.structs.addBody(fn);
    this.printCompletedStructs();
    text.printFunction(fn);
    this.written.addDefinition(fn);
    for (const { isCall, first } of fn.instructions) {
      if (isCall && first instanceof IRFunction) this.written.addCallee(first);
    }

    const subprogram = fn.getMetadata("dbg");
    if (nodes.batch.count > 0) out.byte(NEWLINE);
    for (let index = 0; index < nodes.batch.count; index++) {
      const node = nodes.batch.items[index];
      if (node === subprogram || LOCAL_NODES.has(node.kind)) {
        text.printNode(node);
        node.freeze();
      } else this.waitingNodes.push(node);
    }
  }

  /** Defines the structs met so far that have a body. An opaque one waits, since `setBody` may still give it one. */
  private printCompletedStructs(): void {
    const { structs } = this.text;
    const completed = this.waitingStructs.filter((struct) => !struct.opaque);
    for (const struct of completed) for (const field of struct.fields) structs.addType(field);
    const found = structs.take();
    if (completed.length + found.length === 0) return;
    this.text.printStructs([...completed, ...found.filter((struct) => !struct.opaque)]);
    this.waitingStructs = [...this.waitingStructs, ...found].filter((struct) => struct.opaque);
  }

  /** LLVM wants unnamed globals defined in the order of their numbers, which written code has fixed. */
  private remainingGlobals(): GlobalValue[] {
    const { globalNumbers } = this.text.printer;
    const others = this.module.globals.filter(
      (global) => !globalNumbers.has(global) && !(global instanceof IRFunction && global.released),
    );
    return [...globalNumbers.keys(), ...others];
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

// The functions and variables of one C file in a module. Each enters the module when it is first needed, and its
// definition waits in a queue, so that generating one function never interrupts another.
import type { Module } from "../../build/module.ts";
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import type { Scope } from "../../c/parse/scope.ts";
import type { Label } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import type { Block } from "../../ir/block.ts";
import { blockAddress } from "../../ir/constant-expression.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { Constant } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";
import { Data } from "./data.ts";
import type { UnitDebug } from "./debug.ts";
import { located } from "./frame.ts";
import { addGlobal } from "./globals.ts";
import { Shapes } from "./shapes.ts";

export type Declaration = FunctionDeclaration | VariableDeclaration;

export interface UnitOptions {
  /** Whether the file's external definitions belong in the module. Those of a header are in its library. */
  readonly isProgram: boolean;
  readonly nonCopyable: readonly CType[];
}

export class Unit {
  readonly module: Module;
  readonly target: Target;
  readonly scope: Scope;
  readonly nonCopyable: readonly CType[];
  readonly shapes: Shapes;
  readonly data: Data;
  debug: UnitDebug | undefined = undefined;
  /** Whether some function looks at its callers' frames. */
  walksFrames = false;
  /** The blocks of the labels whose address is taken. */
  readonly labelBlocks = new WeakMap<Label, Block>();

  readonly isProgram: boolean;
  readonly globals = new Map<Declaration, GlobalValue>();
  /** While a transaction is open: the definitions that wait, and how to undo what has been done. */
  private work: { queue: (() => void)[]; last: (() => void)[]; undo: (() => void)[] } | undefined;

  constructor(module: Module, scope: Scope, { isProgram, nonCopyable }: UnitOptions) {
    this.module = module;
    this.target = module.target as Target;
    this.scope = scope;
    this.isProgram = isProgram;
    this.nonCopyable = nonCopyable;
    this.shapes = new Shapes(module, this.target);
    this.data = new Data(this);
  }

  /** Runs `start`, and defines all that it needs. If any of that fails, none of it stays in the module. */
  transaction<T>(start: () => T): T {
    if (this.work) return start();
    const work: Unit["work"] = { queue: [], last: [], undo: [] };
    this.work = work;
    try {
      const result = start();
      for (const define of work.queue) define();
      for (const step of work.last) step();
      return result;
    } catch (error) {
      for (const undo of work.undo.reverse()) undo();
      throw error;
    } finally {
      this.work = undefined;
    }
  }

  labelAddress(label: Label): Constant {
    return blockAddress(this.labelBlocks.get(label) as Block);
  }

  /** Runs `step` at the end of the open transaction, when every definition is complete. */
  afterDefinitions(step: () => void): void {
    this.work?.last.push(step);
  }

  /** Says how to take back a change, should the open transaction fail. */
  onFailure(undo: () => void): void {
    this.work?.undo.push(undo);
  }

  /** A function or variable, added to the module on first use. */
  global(declaration: Declaration): GlobalValue {
    const known = this.globals.get(declaration);
    if (known && this.module.owns(known)) return known;
    return this.transaction(() => {
      const global = this.locating(declaration, () => addGlobal(this, declaration));
      this.globals.set(declaration, global);
      this.onFailure(() => this.globals.delete(declaration));
      return global;
    });
  }

  /** A header's mistakes are reported as `importC` reports them, at the call that met them. */
  locating<T>(declaration: Declaration, run: () => T): T {
    try {
      return run();
    } catch (error) {
      throw this.isProgram ? located(error, declaration.source, declaration.definitionOffset) : error;
    }
  }

  defineLater(declaration: Declaration, define: () => void): void {
    this.work?.queue.push(() => this.locating(declaration, define));
  }
}

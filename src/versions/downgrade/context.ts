import { DataLayout } from "../../ir/data-layout.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { IRModule } from "../../ir/module.ts";
import { spellName } from "../../ir/spelling.ts";
import type { FunctionType } from "../../ir/types.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { olderDataLayout } from "../../target/history.ts";
import { findTarget, type Target } from "../../target/target.ts";

/** The copy of a module that is being edited for an older LLVM, and where in it the work is. */
export class Downgrade {
  readonly module: IRModule;
  readonly llvm: number;
  /** What the module is compiled for, or "" if that is unknown. */
  readonly triple: string;
  readonly target: Target | undefined;
  /** The layout by which the default LLVM reads the module. */
  readonly layout: DataLayout;
  /** The layout by which the older LLVM does. */
  readonly olderLayout: DataLayout;
  /** What a refusal points to. */
  place: GlobalValue | Instruction | undefined = undefined;

  constructor(module: IRModule, llvm: number, triple: string, layout: DataLayout) {
    this.module = module;
    this.llvm = llvm;
    this.triple = triple;
    this.target = triple === "" ? undefined : findTarget(triple);
    this.layout = layout;
    this.olderLayout = new DataLayout(olderDataLayout(triple, String(layout), llvm));
  }

  /** Whether both the triple and its layout are known. */
  get knowsTarget(): boolean {
    return this.triple !== "" && String(this.layout) !== "";
  }

  /** Whether the version is older than the one that brought something. */
  lacks(since: number | undefined): boolean {
    return since !== undefined && this.llvm < since;
  }

  /** Refuses something that came after the version. */
  require(since: number | undefined, what: string): void {
    if (this.lacks(since)) this.refuse(`${what} needs LLVM ${since} or later`);
  }

  refuse(reason: string, advice = ""): never {
    const message = `Cannot print for LLVM ${this.llvm}: ${reason} (${this.describePlace()}). ${advice}`;
    throw new UnsupportedError(message.trimEnd());
  }

  private describePlace(): string {
    const { place } = this;
    if (place instanceof Instruction && place.block !== undefined) return place.block.describePlace();
    if (place === undefined || place instanceof Instruction) return `in module "${this.module.name}"`;
    return `in ${place.kind} @${spellName(place.name)}`;
  }

  /** Finds or adds a declaration. A call has its own signature, so one that is there already may have any. */
  declare(name: string, type: FunctionType): IRFunction {
    const { module } = this;
    const holder = module.getGlobal(name);
    if (holder instanceof IRFunction && !holder.isLocal) return holder;
    if (holder?.isLocal) holder.name = module.uniqueName(name);
    else if (holder !== undefined) this.refuse(`it needs the function ${name}, but a ${holder.kind} has that name`);
    return module.adopt(new IRFunction(module, name, type, module.workingLayout.programAddressSpace));
  }
}

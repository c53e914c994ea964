import { AttributeList } from "../../ir/attributes.ts";
import type { CallSite } from "../../ir/call-site.ts";
import { DataLayout } from "../../ir/data-layout.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import type { IRModule } from "../../ir/module.ts";
import { OPCODES, type Opcode } from "../../ir/opcodes.ts";
import { spellName } from "../../ir/spelling.ts";
import { type FunctionType, i32, pointerType, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { olderDataLayout } from "../../target/history.ts";

/** The copy of a module that is being edited for an older LLVM, and where in it the work is. */
export class Downgrade {
  readonly module: IRModule;
  readonly llvm: number;
  /** What the module is compiled for, or "" if that is unknown. */
  readonly triple: string;
  /** The layout by which LLVM 22 reads the module. */
  readonly layout: DataLayout;
  /** The layout by which the older LLVM does. */
  readonly olderLayout: DataLayout;
  /** What a refusal points to. */
  place: GlobalValue | Instruction | undefined = undefined;

  constructor(module: IRModule, llvm: number, triple: string, layout: DataLayout) {
    this.module = module;
    this.llvm = llvm;
    this.triple = triple;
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

  refuse(reason: string, mend = ""): never {
    const message = `Cannot print for LLVM ${this.llvm}: ${reason} (${this.describePlace()}). ${mend}`;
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
    return module.adopt(new IRFunction(module, name, type, module.dataLayout.programAddressSpace));
  }
}

/** Adds instructions just before one, with its location. */
export class Inserter {
  private readonly anchor: Instruction;

  constructor(anchor: Instruction) {
    this.anchor = anchor;
  }

  add(opcode: Opcode, type: Type, operands: readonly Value[], detail: Detail = null, bits = 0): Instruction {
    const instruction = Instruction.of(OPCODES[opcode], type, operands, detail, bits);
    instruction.location = this.anchor.location;
    this.anchor.block?.insert(instruction, this.anchor);
    return instruction;
  }

  call(callee: IRFunction, type: FunctionType, args: readonly Value[], attributes = AttributeList.empty): Instruction {
    const site: CallSite = {
      functionType: type,
      argumentCount: args.length,
      callingConvention: "ccc",
      attributes,
      tail: undefined,
      bundles: [],
    };
    return this.add("call", type.returns, [callee, ...args], site);
  }

  /** Adds an alloca at the start of the function. */
  alloca(type: Type, align: number): Instruction {
    const owner = this.anchor.block?.function as IRFunction;
    const pointer = pointerType(owner.module.dataLayout.allocaAddressSpace);
    const slot = Instruction.of(OPCODES.alloca, pointer, [i32.const(1)], type);
    slot.align = align;
    owner.entry?.insert(slot, owner.entry.first);
    return slot;
  }
}

// `b.ir`: instructions in LLVM's text, emitted as if each had been made by the builder's own method.

import { describeArgument } from "../ir/arguments.ts";
import { Block } from "../ir/block.ts";
import { sharedSite } from "../ir/call-site.ts";
import { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import { MetadataNode } from "../ir/metadata.ts";
import { OPCODES } from "../ir/opcodes.ts";
import { type Type, TypeBase } from "../ir/types.ts";
import { replaceAllUses } from "../ir/uses.ts";
import type { Value } from "../ir/value.ts";
import { Holes, type Interpolated } from "../text/parse/holes.ts";
import { parseTemplate } from "../text/parse/template.ts";
import type { Immediate } from "./builder-base.ts";
import { passingAttributes } from "./calls.ts";
import { type Core, NEVER } from "./core.ts";
import { type Destination, insertBranch, Label } from "./scopes/labels.ts";
import { insertCall } from "./scopes/unwinding.ts";

/** A value that can be interpolated with `${…}` in {@link Builder.ir}. A string is pasted as LLVM's text. */
export type TemplateValue = Value | Type | Label | MetadataNode | Immediate | string;

/** The results of a template, by their names in it, without the `%`. */
export type TemplateResults = Readonly<Record<string, Instruction>>;

const OPERATION = "ir";

export function emitTemplate(
  core: Core,
  texts: TemplateStringsArray | string,
  values: readonly TemplateValue[],
): TemplateResults {
  const isPlain = typeof texts === "string" && values.length === 0;
  if (!isPlain && !Array.isArray((texts as TemplateStringsArray | undefined)?.raw)) {
    core.fail(OPERATION, "it is a tag for a template literal, or takes one string");
  }
  // Raw, so that a backslash means what it does in LLVM's text.
  const holes = new Holes(
    typeof texts === "string" ? [texts] : texts.raw,
    values.map((value) => interpolated(core, value)),
  );
  const drafts = parseTemplate(core.block.function, holes);
  const emitter = new TemplateEmitter(core, values);
  const staysInBlock = drafts.length === 1 && drafts[0].terminator === undefined;
  return staysInBlock ? emitter.emit(drafts) : core.structured(() => emitter.emit(drafts));
}

function interpolated(core: Core, value: TemplateValue): Interpolated {
  if (value === NEVER) return "poison";
  if (value instanceof Label) return value.block;
  if (value instanceof TypeBase || value instanceof MetadataNode) return value;
  if (["string", "number", "bigint", "boolean"].includes(typeof value)) return value;
  if (typeof value !== "object") core.fail(OPERATION, `it cannot interpolate ${describeArgument(value)}`);
  return core.value(OPERATION, value);
}

/** Gives a call its function's convention and the attributes that say how values are passed, as `b.call` does. */
function followCallee(call: Instruction): void {
  const [callee] = call.operands;
  if (!(callee instanceof IRFunction)) return;
  const attributes = passingAttributes(callee.attributes).with(call.site.attributes);
  call.detail = sharedSite({ ...call.site, callingConvention: callee.callingConvention, attributes });
}

class TemplateEmitter {
  private readonly core: Core;
  private readonly labels = new Map<Value, Label>();
  /** For each block of the template, the one in which its code starts, and the one in which it ends. */
  private readonly starts = new Map<Value, Block>();
  private readonly ends = new Map<Value, Block>();
  /** The calls that became invokes. */
  private readonly invokes = new Map<Instruction, Instruction>();
  private readonly results: Record<string, Instruction> = Object.create(null);

  constructor(core: Core, values: readonly TemplateValue[]) {
    this.core = core;
    for (const value of values) if (value instanceof Label) this.labels.set(value.block, value);
  }

  emit([first, ...labelled]: readonly Block[]): TemplateResults {
    const { core } = this;
    const phis = labelled.flatMap((draft) => draft.instructions).filter(({ info }) => info === OPCODES.phi);
    for (const draft of labelled) this.starts.set(draft, core.newBlock(draft.name));
    this.emitBlock(first);
    for (const draft of labelled) {
      const block = this.starts.get(draft) as Block;
      if (!core.isTerminated) core.branchInternally(block);
      core.enter(block);
      this.emitBlock(draft);
    }
    for (const phi of phis) this.replaceBlocks(phi, this.ends);
    for (const [call, invoke] of this.invokes) {
      // Only an instruction that is in a block has a list of uses.
      invoke.block?.insert(call, invoke);
      replaceAllUses(call, invoke);
      call.detach();
    }
    return this.results;
  }

  private emitBlock(draft: Block): void {
    for (const instruction of draft.instructions) {
      const { name, location, debugRecords } = instruction;
      // They would otherwise be left to the next instruction.
      if (debugRecords.length > 0) instruction.debugRecords = [];
      instruction.detach();
      const emitted = this.emitInstruction(instruction);
      if (location !== undefined) emitted.location = location;
      if (debugRecords.length > 0) emitted.debugRecords = [...emitted.debugRecords, ...debugRecords];
      if (name !== "") this.results[name] = emitted;
    }
    this.ends.set(draft, this.core.block);
  }

  private emitInstruction(instruction: Instruction): Instruction {
    const { core } = this;
    const { info } = instruction;
    if (info === OPCODES.ret) return core.builder.ret(instruction.operands[0]);
    if (info === OPCODES.call || info === OPCODES.invoke) followCallee(instruction);
    if (info === OPCODES.call) return this.emitCall(instruction);
    if (!info.terminator) return core.insert(OPERATION, instruction, undefined);
    const outside = instruction.operands.filter((operand) => operand instanceof Block && !this.starts.has(operand));
    const destinations = outside.map((block): Destination => this.labels.get(block) ?? (block as Block));
    this.replaceBlocks(instruction, this.starts);
    return insertBranch(core, OPERATION, instruction, destinations);
  }

  private emitCall(call: Instruction): Instruction {
    const { funclet } = this.core;
    if (funclet !== undefined && !call.site.bundles.some(({ tag }) => tag === "funclet")) {
      const operands = [...call.operands, funclet];
      call.detail = { ...call.site, bundles: [...call.site.bundles, { tag: "funclet", count: 1 }] };
      call.resetOperands(operands);
    }
    const emitted = insertCall(this.core, OPERATION, call, call.name);
    if (emitted === call) return call;
    for (const { kind, node } of call.attachments) emitted.setMetadata(kind, node);
    this.invokes.set(call, emitted);
    return emitted;
  }

  private replaceBlocks(instruction: Instruction, blocks: ReadonlyMap<Value, Block>): void {
    for (const [index, operand] of instruction.operands.entries()) {
      const block = blocks.get(operand);
      if (block !== undefined) instruction.setOperand(index, block);
    }
  }
}

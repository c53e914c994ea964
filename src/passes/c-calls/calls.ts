// Rewrites one call or invoke.
import { inMemory } from "../../abi/emit/coerce.ts";
import { LoweredCall } from "../../abi/emit/lowered-call.ts";
import { copyBytes } from "../../abi/emit/memory.ts";
import { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import type { AttributeList } from "../../ir/attributes.ts";
import type { Block } from "../../ir/block.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { PointerType } from "../../ir/types.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import type { Reading } from "./reading.ts";
import { fromC, pointee, toC } from "./values.ts";

/** A builder that notes the allocas that it makes. */
class CallRewriter extends Builder {
  readonly temporaries: Instruction[] = [];

  override alloca(...args: Parameters<Builder["alloca"]>): Instruction<PointerType> {
    const alloca = super.alloca(...args);
    this.temporaries.push(alloca);
    return alloca;
  }
}

export function rewriteCall(module: Module, old: Instruction, reading: Reading, attributes: AttributeList): void {
  const { lowered, result } = reading;
  const { classification, prototype } = lowered;
  const b = new CallRewriter(module);
  const args = old.args;
  const destination = result.inMemory ? pointee(b, result, args.shift() as Value) : undefined;
  b.positionBefore(old);
  b.location = old.location;
  const { previous, block } = old;

  const call = new LoweredCall(b, lowered, {});
  for (const [index, passing] of classification.args.entries()) {
    call.pass(passing, prototype.ranges[index], toC(b, reading.args[index], args[index], passing.type));
  }
  const site = takePlaceOf(old, call.transfer(old.callee), attributes);
  const resume = old.opcode === "invoke" ? splitNormalEdge(b, site) : old;
  b.positionBefore(resume);

  if (classification.result.type.kind !== "void") {
    const returned = call.result(site);
    if (destination)
      copyBytes(b, destination, inMemory(b, returned, result.cType), b.module.dataLayout.sizeOf(result.type));
    else {
      const value = fromC(b, result, returned);
      if (value instanceof Instruction) value.name = old.name;
      replaceAllUses(old, value);
    }
  }
  let first = (previous ? previous.next : block?.first) as Instruction;
  while (b.temporaries.includes(first)) first = first.next as Instruction;
  markLifetimes(b, b.temporaries, first);
  old.erase();
}

/** Makes the lowered call an instruction like the old one, with its bundles and destinations. */
function takePlaceOf(old: Instruction, call: Instruction, attributes: AttributeList): Instruction {
  const trailing = old.operands.slice(1 + old.site.argumentCount);
  const tail = old.tail === "notail" ? old.tail : undefined;
  const detail = { ...call.site, attributes, tail, bundles: old.site.bundles };
  const site = Instruction.of(old.info, call.type, [call.callee, ...call.args, ...trailing], detail);
  site.location = old.location;
  site.setMetadata("prof", old.getMetadata("prof"));
  (call.block as Block).insert(site, call);
  call.erase();
  return site;
}

/** Gives an invoke a block of its own to return to, and gives that block's branch. */
function splitNormalEdge(b: Builder, invoke: Instruction): Instruction {
  const from = invoke.block as Block;
  const [normal] = invoke.successors;
  const edge = from.function.addBlock("invoke.cont");
  edge.moveAfter(from);
  invoke.setOperand(invoke.operands.indexOf(normal), edge);
  for (let phi = normal.first; phi?.opcode === "phi"; phi = phi.next) {
    for (const [index, operand] of phi.operands.entries()) if (operand === from) phi.setOperand(index, edge);
  }
  b.positionAtEnd(edge);
  return b.br(normal);
}

/** Lets the temporaries of different calls share stack: their lives start before `first`, and end at the builder. */
function markLifetimes(b: Builder, temporaries: readonly Instruction[], first: Instruction): void {
  for (const alloca of temporaries) {
    b.intrinsic("lifetime.end", [alloca]);
    b.at(first, () => b.intrinsic("lifetime.start", [alloca]));
  }
}

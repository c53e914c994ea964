import { AttributeList } from "../ir/attributes.ts";
import type { CallSite } from "../ir/call-site.ts";
import type { IRFunction } from "../ir/function.ts";
import { type Detail, Instruction } from "../ir/instruction.ts";
import { OPCODES, type Opcode } from "../ir/opcodes.ts";
import { type FunctionType, i32, pointerType, type Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";

/** Adds instructions just before one, with its location. */
export class Inserter {
  private readonly anchor: Instruction;
  private readonly onAdd: ((made: Instruction) => void) | undefined;

  constructor(anchor: Instruction, onAdd?: (made: Instruction) => void) {
    this.anchor = anchor;
    this.onAdd = onAdd;
  }

  add(opcode: Opcode, type: Type, operands: readonly Value[], detail: Detail = null, bits = 0): Instruction {
    const instruction = Instruction.of(OPCODES[opcode], type, operands, detail, bits);
    const { anchor } = this;
    instruction.location = anchor.location;
    anchor.block?.insert(instruction, anchor);
    this.onAdd?.(instruction);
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
    const pointer = pointerType(owner.module.workingLayout.allocaAddressSpace);
    const slot = Instruction.of(OPCODES.alloca, pointer, [i32.const(1)], type);
    slot.align = align;
    owner.entry?.insert(slot, owner.entry.first);
    return slot;
  }
}

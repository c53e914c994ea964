// Puts debug records into a function's code.

import { ConstantInt } from "../../ir/constants.ts";
import { Argument } from "../../ir/function.ts";
import { GlobalVariable } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { DebugRecord } from "../../ir/metadata.ts";
import type { Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { Builder } from "../builder.ts";

/** The type that an address is known to hold. */
export function allocatedType(address: Value): Type | undefined {
  if (address instanceof GlobalVariable) return address.valueType;
  if (!(address instanceof Instruction) || address.opcode !== "alloca") return undefined;
  return address.first instanceof ConstantInt && address.first.raw === 1 ? address.elementType : undefined;
}

export function addRecord(b: Builder, record: DebugRecord): void {
  const { block, before } = b.position;
  let next = before ?? block.terminator;
  while (next?.opcode === "phi") next = next.next;
  block.addRecord(record, next);
}

/**
 * A breakpoint on a function stops at its first instruction that has a line. The stores that put arguments in their
 * variables must come before that, or the debugger shows the parameters unset.
 */
export function moveIntoPrologue(b: Builder): void {
  const { block, before } = b.position;
  let store = before === undefined ? block.last : before.previous;
  while (store?.opcode === "store" && store.first instanceof Argument && store.location !== undefined) {
    store.location = undefined;
    store = store.previous;
  }
}

// Calls of `llvm.dbg.*`, which became debug records in LLVM 19.

import { ConstantInt } from "../../ir/constants.ts";
import { DW_OP_LLVM_fragment, operationLength } from "../../ir/debug-expression.ts";
import { debugNodes } from "../../ir/debug-nodes.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type DebugRecord, type Metadata, MetadataNode, MetadataValue } from "../../ir/metadata.ts";
import { OPCODES } from "../../ir/opcodes.ts";

/** For each intrinsic, its record's kind and the places of the arguments that can be values and not only nodes. */
const SHAPES = new Map<string, { kind: DebugRecord["kind"]; count: number; values: readonly number[] }>([
  ["llvm.dbg.declare", { kind: "declare", count: 3, values: [0] }],
  ["llvm.dbg.value", { kind: "value", count: 3, values: [0] }],
  ["llvm.dbg.addr", { kind: "value", count: 3, values: [0] }],
  ["llvm.dbg.assign", { kind: "assign", count: 6, values: [0, 4] }],
  ["llvm.dbg.label", { kind: "label", count: 1, values: [] }],
]);

const DW_OP_deref = 0x06;
const DW_OP_stack_value = 0x9f;

export function isDebugIntrinsic(name: string): boolean {
  return SHAPES.has(name);
}

/** The record for a call; null if LLVM drops the call, and undefined if it is too broken to be a record. */
export function recordFor(call: Instruction): DebugRecord | null | undefined {
  const { name } = call.first as IRFunction;
  const shape = SHAPES.get(name);
  const { args, location } = call;
  if (name === "llvm.dbg.value" && args.length === 4) {
    const [offset] = args.splice(1, 1);
    if (!(offset instanceof ConstantInt) || offset.raw !== 0) return null;
  }
  if (call.info !== OPCODES.call || call.type.kind !== "void") return undefined;
  if (shape === undefined || location === undefined || args.length !== shape.count) return undefined;
  const operands: Metadata[] = [];
  for (const [index, argument] of args.entries()) {
    if (!(argument instanceof MetadataValue)) return undefined;
    if (!(argument.metadata instanceof MetadataNode) && !shape.values.includes(index)) return undefined;
    operands.push(argument.metadata);
  }
  if (name === "llvm.dbg.addr") operands[2] = dereferenced(operands[2] as MetadataNode);
  return { kind: shape.kind, operands: [...operands, location] };
}

/** An expression with DW_OP_deref at its end, but before the operations that must come last. */
function dereferenced(expression: MetadataNode): MetadataNode {
  if (expression.schema !== debugNodes.DIExpression) return expression;
  const { fields } = expression;
  let end = 0;
  while (end < fields.length && fields[end] !== DW_OP_stack_value && fields[end] !== DW_OP_LLVM_fragment) {
    end += operationLength(fields[end]);
  }
  return new MetadataNode(debugNodes.DIExpression, fields.toSpliced(end, 0, DW_OP_deref), false);
}

/** Puts records in place of calls, which are in the order of the module. */
export function replaceWithRecords(records: ReadonlyMap<Instruction, DebugRecord | null>): void {
  // A run of calls gathers its records in one list, so that a long run is not copied at each step.
  let gathered: DebugRecord[] = [];
  for (const [call, record] of records) {
    const { next } = call;
    for (const earlier of call.debugRecords) gathered.push(earlier);
    if (record !== null) gathered.push(record);
    call.extras = null;
    call.detach();
    if (next === undefined || records.has(next)) continue;
    next.debugRecords = gathered.concat(next.debugRecords);
    gathered = [];
  }
}

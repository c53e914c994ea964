// Debug records, which were calls of `llvm.dbg.*` before LLVM 19.

import { functionType } from "../../ir/compound-types.ts";
import { DW_OP_LLVM_fragment, operationLength } from "../../ir/debug-expression.ts";
import { debugNodes } from "../../ir/debug-nodes.ts";
import { dwarfOperations, type Enumeration } from "../../ir/dwarf.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type DebugRecord, type Metadata, MetadataNode, MetadataValue, ValueMetadata } from "../../ir/metadata.ts";
import { i1, metadataType, voidType } from "../../ir/types.ts";
import { SINCE } from "../../ir/versions.ts";
import { Inserter } from "../inserter.ts";
import type { Downgrade } from "./context.ts";

const EXPRESSION = 2;

export function downgradeRecords(context: Downgrade): void {
  const operations = dwarfOperations.asOf(context.llvm);
  const asCalls = context.lacks(SINCE.debugRecords);
  for (const fn of context.module.functions) {
    for (const instruction of fn.instructions) {
      if (instruction.debugRecords.length === 0) continue;
      const records = instruction.debugRecords.map((record) => olderRecord(context, record, operations));
      instruction.debugRecords = asCalls ? [] : records;
      if (asCalls) insertCalls(context, instruction, records);
    }
  }
}

/** The place of each operation among the elements of a DIExpression. */
function operationPlaces(expression: Metadata): number[] {
  if (!(expression instanceof MetadataNode) || expression.schema !== debugNodes.DIExpression) return [];
  const places: number[] = [];
  for (let at = 0; at < expression.fields.length; at += operationLength(expression.fields[at])) places.push(at);
  return places;
}

/** The name of an operation of a DIExpression that is not among `operations`. */
export function newerOperation(expression: Metadata, operations: Enumeration): string | undefined {
  const codes = operationPlaces(expression).map((at) => Number((expression as MetadataNode).fields[at]));
  const code = codes.find((each) => operations.name(each) === undefined);
  return code === undefined ? undefined : dwarfOperations.name(code);
}

function olderRecord(context: Downgrade, record: DebugRecord, operations: Enumeration): DebugRecord {
  const { kind, operands } = record;
  if (operands.some((operand) => newerOperation(operand, operations) !== undefined)) return unavailable(record);
  return kind === "declare_value" && context.lacks(SINCE.declareValue) ? { kind: "value", operands } : record;
}

/** A record that shows the same part of the variable as optimised out. */
function unavailable({ operands }: DebugRecord): DebugRecord {
  const { fields } = operands[EXPRESSION] as MetadataNode;
  const start = operationPlaces(operands[EXPRESSION]).find((at) => fields[at] === DW_OP_LLVM_fragment);
  const fragment = new MetadataNode(debugNodes.DIExpression, fields.slice(start ?? fields.length), false);
  return { kind: "value", operands: [new ValueMetadata(i1.poison()), operands[1], fragment, ...operands.slice(-1)] };
}

/** A record can stand where a call cannot: among phis, before a pad, and after a call that must come last. */
function placeForCalls(instruction: Instruction): Instruction | undefined {
  let place: Instruction | undefined = instruction;
  while (place !== undefined && ["phi", "landingpad", "pad", "catchswitch"].includes(place.info.form))
    place = place.next;
  const before = place?.previous;
  return before?.isCall && before.tail === "musttail" ? undefined : place;
}

function insertCalls(context: Downgrade, instruction: Instruction, records: readonly DebugRecord[]): void {
  const place = placeForCalls(instruction);
  if (place === undefined) return;
  const inserter = new Inserter(place);
  for (const { kind, operands } of records) {
    const args = operands.slice(0, -1).map((operand) => new MetadataValue(operand));
    const type = functionType(voidType, Array(args.length).fill(metadataType));
    inserter.call(context.declare(`llvm.dbg.${kind}`, type), type, args).location = operands.at(-1) as MetadataNode;
  }
}

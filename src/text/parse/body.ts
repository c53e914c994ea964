import type { Block } from "../../ir/block.ts";
import type { Instruction } from "../../ir/instruction.ts";
import {
  type Attachment,
  AttachmentObject,
  type DebugRecord,
  DebugRecordObject,
  type Metadata,
} from "../../ir/metadata.ts";
import { voidType } from "../../ir/types.ts";
import { listOf, withoutSpareRoom } from "../../support/lists.ts";
import { parseInstruction } from "./instruction.ts";
import { parseMetadata, parseNode } from "./metadata.ts";
import type { Parser } from "./parser.ts";
import { type Key, NEXT_NUMBER } from "./scope.ts";
import { parseTypedValue } from "./value.ts";

/** Parses a function's blocks, from `{` to `}`. */
export function parseBody(p: Parser): void {
  p.expect("{");
  if (p.token === "}") p.fail("a function's body needs at least one block");
  do parseBlocks(p);
  while (p.token !== "}" && p.token !== "uselistorder");
  while (p.token === "uselistorder") skipUseListOrder(p);
  p.expect("}");
}

/** Parses a block, and any after it that the quick parser goes on to. */
function parseBlocks(p: Parser): void {
  const { start, token } = p;
  const block = p.scope.defineBlock(token === "name:" ? p.word : token === "0:" ? p.number : NEXT_NUMBER, start);
  if (token === "name:" || token === "0:") p.next();
  p.positions?.record(block, start);
  let open = p.quick.parseLines(block);
  while (open !== null && !parseStatement(p, open).info.terminator) open = p.quick.parseLines(open);
}

/** Parses an instruction with its debug records, name and attachments. */
export function parseStatement(p: Parser, block: Block): Instruction {
  const { scope } = p;
  const records = p.token === "#name" ? parseDebugRecords(p) : null;
  const { start, token } = p;
  const hasName = token === "%0" || token === "%name";
  const key: Key = token === "%name" ? p.word : hasName ? p.number : NEXT_NUMBER;
  if (hasName) {
    p.next();
    p.expect("=");
  }
  const usesBefore = scope.forwardUses;
  p.tookComma = false;
  const instruction = parseInstruction(p);
  if (scope.forwardUses !== usesBefore) scope.patchLater(instruction);
  if (p.tookComma || p.accept(",")) parseAttachments(p, instruction);
  if (records !== null) instruction.debugRecords = records;
  finishStatement(p, block, instruction, key, start);
  return instruction;
}

/** Adds to its block an instruction that is written from `start` on, and defines its name. */
export function finishStatement(p: Parser, block: Block, instruction: Instruction, key: Key, start: number): void {
  block.append(instruction);
  if (instruction.type !== voidType) p.scope.defineLocal(key, instruction, start);
  else if (key !== NEXT_NUMBER) p.fail(`this ${instruction.opcode} gives no value, so it cannot have a name`, start);
  p.positions?.record(instruction, start);
}

export function parseAttachments(p: Parser, instruction: Instruction): void {
  let attachments: Attachment[] | undefined;
  do {
    if (p.token !== "!name") p.expected("metadata after the comma, as in !dbg !0");
    const kind = p.word.keyword;
    p.next();
    const node = parseNode(p);
    if (kind === "dbg") instruction.location = node;
    else if (attachments === undefined) attachments = listOf(new AttachmentObject(kind, node));
    else attachments.push(new AttachmentObject(kind, node));
    if (kind === "tbaa") p.tbaaTags.push(node);
  } while (p.accept(","));
  if (attachments === undefined) return;
  // Of two of one kind, the later stays.
  if (attachments.length > 1) attachments = [...new Map(attachments.map((one) => [one.kind, one])).values()];
  instruction.ownExtras().attachments = attachments;
}

/** For each record: its kind, and for each operand whether it can be a value or must be a node. */
const DEBUG_RECORDS = new Map<string, readonly [DebugRecord["kind"], ...("value" | "node")[]]>([
  ["dbg_value", ["value", "value", "node", "node", "node"]],
  ["dbg_declare", ["declare", "value", "node", "node", "node"]],
  ["dbg_declare_value", ["declare_value", "value", "node", "node", "node"]],
  ["dbg_assign", ["assign", "value", "node", "node", "node", "value", "node", "node"]],
  ["dbg_label", ["label", "node", "node"]],
]);

export function parseDebugRecords(p: Parser): DebugRecord[] {
  const records = listOf<DebugRecord>();
  while (p.token === "#name") {
    const start = p.start;
    const shape = DEBUG_RECORDS.get(p.word.keyword) ?? p.expected(`one of #${[...DEBUG_RECORDS.keys()].join(", #")}`);
    p.next();
    const operands: Metadata[] = new Array(shape.length - 1);
    for (let index = 1; index < shape.length; index++) {
      p.expect(index === 1 ? "(" : ",");
      operands[index - 1] = shape[index] === "value" ? parseMetadata(p, true) : parseNode(p);
    }
    p.expect(")");
    const record = new DebugRecordObject(shape[0], operands);
    records.push(record);
    p.positions?.record(record, start);
  }
  return withoutSpareRoom(records);
}

/** Checks the form of `uselistorder` or `uselistorder_bb`, and drops it: the model keeps uses in no order. */
export function skipUseListOrder(p: Parser): void {
  if (p.accept("uselistorder_bb")) {
    if (!p.accept("@0")) p.expect("@name");
    p.expect(",");
    p.expect("%name");
  } else {
    p.expect("uselistorder");
    parseTypedValue(p);
  }
  p.expect(",");
  const start = p.start;
  p.expect("{");
  const order = p.listUntil("}", () => p.takeCount());
  const isPermutation = new Set(order).size === order.length && order.every((index) => index < order.length);
  if (!isPermutation || order.every((index, place) => index === place)) {
    p.fail("a use-list order must have each index once, and change the order", start);
  }
}

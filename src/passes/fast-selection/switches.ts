// A switch as a binary search.
import { Block } from "../../ir/block.ts";
import type { ConstantInt } from "../../ir/constants.ts";
import { Instruction } from "../../ir/instruction.ts";
import { type IntPredicate, OPCODES } from "../../ir/opcodes.ts";
import { i1, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { listOf } from "../../support/lists.ts";
import type { BodyEditor } from "./editor.ts";

/** Beyond this, a jump table compiles and runs faster than comparisons. */
const MOST_CASES = 128;
/** Up to this many ranges are tested one after another. */
const MOST_IN_A_ROW = 3;
const WIDTHS = [8, 16, 32, 64];

/** Consecutive cases that go to one block. */
interface Range {
  readonly low: ConstantInt;
  count: number;
  readonly block: Block;
}

export function isLowerable(terminator: Instruction): boolean {
  if (terminator.info !== OPCODES.switch || terminator.operandCount > 2 + 2 * MOST_CASES) return false;
  return WIDTHS.includes(terminator.operand(0).type.bits);
}

const bySignedValue = (a: Range, b: Range): number => (a.low.raw < b.low.raw ? -1 : 1);

/** The ranges of a switch, in signed order. Undefined if it repeats a case. */
function rangesOf(terminator: Instruction): Range[] | undefined {
  const cases = listOf<Range>();
  for (let at = 2, end = terminator.operandCount; at < end; at += 2) {
    cases.push({ low: terminator.operand(at) as ConstantInt, count: 1, block: terminator.operand(at + 1) as Block });
  }
  cases.sort(bySignedValue);
  const ranges = listOf<Range>();
  for (let at = 0; at < cases.length; at++) {
    const { low, block } = cases[at];
    const before = at === 0 ? undefined : cases[at - 1].low.raw;
    if (before === low.raw) return undefined;
    const continues = typeof before === "number" && before + 1 === low.raw && cases[at - 1].block === block;
    if (continues) ranges[ranges.length - 1].count++;
    else ranges.push(cases[at]);
  }
  return ranges;
}

class Search {
  /** The branches that take the switch's place. */
  readonly branches = listOf<Instruction>();
  private readonly editor: BodyEditor;
  private readonly terminator: Instruction;
  private readonly ranges: readonly Range[];

  constructor(editor: BodyEditor, terminator: Instruction, ranges: readonly Range[]) {
    this.editor = editor;
    this.terminator = terminator;
    this.ranges = ranges;
  }

  /** Ends `block` with the search among the ranges from `start` up to `end`. */
  emit(block: Block, start: number, end: number): void {
    const { editor, terminator, ranges } = this;
    const otherwise = terminator.operand(1) as Block;
    if (start === end) {
      this.branch(block, otherwise, null, null);
    } else if (end - start <= MOST_IN_A_ROW) {
      const next = start + 1 === end ? otherwise : editor.blockAfter(block);
      this.branch(block, this.isWithin(block, ranges[start]), ranges[start].block, next);
      if (next !== otherwise) this.emit(next, start + 1, end);
    } else {
      const middle = (start + end) >> 1;
      const upper = editor.blockAfter(block);
      const lower = editor.blockAfter(block);
      this.branch(block, this.compare(block, "slt", terminator.operand(0), ranges[middle].low), lower, upper);
      this.emit(lower, start, middle);
      this.emit(upper, middle, end);
    }
  }

  private isWithin(block: Block, { low, count }: Range): Value {
    const subject = this.terminator.operand(0);
    if (count === 1) return this.compare(block, "eq", subject, low);
    const offset = this.append(block, new Instruction(OPCODES.sub, subject.type, subject, low, null, null, 0));
    return this.compare(block, "ule", offset, low.type.const(count - 1));
  }

  private compare(block: Block, predicate: IntPredicate, value: Value, bound: Value): Value {
    return this.append(block, new Instruction(OPCODES.icmp, i1, value, bound, null, predicate, 0));
  }

  private branch(block: Block, first: Value, ifTrue: Block | null, ifFalse: Block | null): void {
    this.branches.push(this.append(block, new Instruction(OPCODES.br, voidType, first, ifTrue, ifFalse, null, 0)));
  }

  private append(block: Block, instruction: Instruction): Instruction {
    const { terminator } = this;
    if (block === terminator.block) return this.editor.placeBefore(terminator, instruction);
    instruction.location = terminator.location;
    block.append(instruction);
    return instruction;
  }
}

/** Gives the phis of `successor` an entry for each of the new edges, in place of those for `block`. */
function updatePhis(editor: BodyEditor, successor: Block, block: Block, branches: readonly Instruction[]): void {
  const edges = branches.flatMap((branch) =>
    branch.successors.filter((it) => it === successor).map(() => branch.block as Block),
  );
  for (let phi = successor.first; phi?.info === OPCODES.phi; phi = phi.next) {
    const { incoming } = phi;
    const own = incoming.find(([, from]) => from === block);
    const added = own ? edges.map((source) => [own[0], source]) : [];
    editor.setOperands(phi, [...incoming.filter(([, from]) => from !== block), ...added].flat());
  }
}

const hasPhis = (operand: Value): operand is Block => operand instanceof Block && operand.first?.info === OPCODES.phi;

export function lowerSwitch(editor: BodyEditor, terminator: Instruction): void {
  const { block, previous } = terminator as Instruction & { block: Block };
  const ranges = rangesOf(terminator);
  // A repeated case is an error, which has to stay for the verifier to find.
  if (ranges === undefined) return;
  const search = new Search(editor, terminator, ranges);
  search.emit(block, 0, ranges.length);
  editor.remove(terminator, (previous?.next ?? block.first) as Instruction);
  const joins = terminator.operands.filter(hasPhis);
  if (joins.length > 0) for (const successor of new Set(joins)) updatePhis(editor, successor, block, search.branches);
}

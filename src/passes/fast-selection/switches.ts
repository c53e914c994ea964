// A switch as a binary search.
import { Block } from "../../ir/block.ts";
import { type ConstantInt, wrappedInt } from "../../ir/constants.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { type IntegerType, i1, type Type, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { BodyEditor } from "./editor.ts";

/** Beyond this, a jump table compiles and runs faster than comparisons. */
const MOST_CASES = 128;
/** Up to this many ranges are tested one after another. */
const MOST_IN_A_ROW = 3;
const WIDTHS = [8, 16, 32, 64];

/** Consecutive cases that go to one block. */
interface Range {
  readonly low: bigint;
  high: bigint;
  readonly block: Block;
}

export function isLowerable(terminator: Instruction): boolean {
  if (terminator.info !== OPCODES.switch || terminator.operandCount > 2 + 2 * MOST_CASES) return false;
  return WIDTHS.includes(terminator.operand(0).type.bits);
}

function rangesOf(cases: readonly [ConstantInt, Block][]): Range[] {
  const sorted = cases
    .map(([{ raw, type }, block]) => ({ value: BigInt.asUintN(type.bits, BigInt(raw)), block }))
    .sort((a, b) => (a.value < b.value ? -1 : 1));
  const ranges: Range[] = [];
  for (const { value, block } of sorted) {
    const last = ranges.at(-1);
    if (last?.block === block && last.high + 1n === value) last.high = value;
    else ranges.push({ low: value, high: value, block });
  }
  return ranges;
}

class Search {
  /** The blocks that now branch to each of the switch's successors, once for each edge. */
  readonly sources = new Map<Block, Block[]>();
  private readonly subject: Value<IntegerType>;
  private readonly otherwise: Block;
  private readonly editor: BodyEditor;
  private readonly terminator: Instruction;

  constructor(editor: BodyEditor, terminator: Instruction) {
    this.editor = editor;
    this.terminator = terminator;
    this.subject = terminator.operand(0);
    this.otherwise = terminator.operand(1) as Block;
    for (const successor of terminator.successors) this.sources.set(successor, []);
  }

  /** Ends `block` with the search among `ranges`. */
  emit(block: Block, ranges: readonly Range[]): void {
    if (ranges.length === 0) {
      this.branch(block, [this.otherwise]);
    } else if (ranges.length <= MOST_IN_A_ROW) {
      const [first, ...others] = ranges;
      const next = others.length === 0 ? this.otherwise : this.editor.blockAfter(block);
      this.branch(block, [this.isWithin(block, first), first.block, next]);
      if (others.length > 0) this.emit(next, others);
    } else {
      const middle = ranges.length >> 1;
      const upper = this.editor.blockAfter(block);
      const lower = this.editor.blockAfter(block);
      this.branch(block, [this.compare(block, "ult", this.subject, ranges[middle].low), lower, upper]);
      this.emit(lower, ranges.slice(0, middle));
      this.emit(upper, ranges.slice(middle));
    }
  }

  private isWithin(block: Block, { low, high }: Range): Value {
    const { subject } = this;
    if (low === high) return this.compare(block, "eq", subject, low);
    const offset = this.append(block, OPCODES.sub, subject.type, [subject, wrappedInt(subject.type, low)]);
    return this.compare(block, "ule", offset, high - low);
  }

  private compare(block: Block, predicate: Detail, value: Value, bound: bigint): Value {
    return this.append(block, OPCODES.icmp, i1, [value, wrappedInt(this.subject.type, bound)], predicate);
  }

  private branch(block: Block, operands: Value[]): void {
    this.append(block, OPCODES.br, voidType, operands);
    for (const operand of operands) if (operand instanceof Block) this.sources.get(operand)?.push(block);
  }

  private append(block: Block, info: OpcodeInfo, type: Type, operands: Value[], detail?: Detail): Instruction {
    const { terminator } = this;
    if (block === terminator.block) return this.editor.insertBefore(terminator, info, type, operands, detail);
    const instruction = Instruction.of(info, type, operands, detail);
    instruction.location = terminator.location;
    block.append(instruction);
    return instruction;
  }
}

export function lowerSwitch(editor: BodyEditor, terminator: Instruction): void {
  const { block, previous } = terminator as Instruction & { block: Block };
  const ranges = rangesOf(terminator.cases);
  // A repeated case is an error, which has to stay for the verifier to find.
  if (ranges.some((range, index) => index > 0 && range.low <= ranges[index - 1].high)) return;
  const search = new Search(editor, terminator);
  search.emit(block, ranges);
  editor.remove(terminator, (previous?.next ?? block.first) as Instruction);
  for (const [successor, sources] of search.sources) {
    for (let phi = successor.first; phi?.info === OPCODES.phi; phi = phi.next) {
      const { incoming } = phi;
      const own = incoming.find(([, from]) => from === block);
      const added = own ? sources.map((source) => [own[0], source]) : [];
      editor.setOperands(phi, [...incoming.filter(([, from]) => from !== block), ...added].flat());
    }
  }
}

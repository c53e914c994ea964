import { ControlFlowGraph } from "../../analysis/control-flow.ts";
import { Labels } from "../../analysis/labels.ts";
import { describeArgument } from "../../ir/arguments.ts";
import type { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { FLAG_BITS } from "../../ir/opcodes.ts";
import { UsageError } from "../../support/errors.ts";
import { printInstruction } from "./instruction.ts";
import { collectText } from "./print.ts";
import { NEWLINE, Printer } from "./printer.ts";

/** Numbers of attribute groups and of nodes, which mean nothing without the rest of the module. */
const NUMBERED_SUFFIXES = /( #\d+)?(, ![-\w.$\\]+ !\d+)*$/;
/** Graphviz refuses a quoted string of 16 KiB, so long labels are written in pieces. */
const MAX_PIECE = 2000;

function escapeDot(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
}

/** A label of lines that are set flush left. */
function leftAligned(lines: readonly string[]): string {
  const pieces = lines.flatMap((line) => {
    const parts = line.match(new RegExp(`.{1,${MAX_PIECE}}`, "g")) ?? [];
    return parts.map((part, index) => `"${escapeDot(part)}${index === parts.length - 1 ? "\\l" : ""}"`);
  });
  return pieces.join("\n    + ");
}

/** What to write on each edge that leaves a terminator, in the order of its successors. */
function edgeLabels(terminator: Instruction): string[] {
  const unwinds = (terminator.bits & FLAG_BITS.unwinds) !== 0;
  switch (terminator.opcode) {
    case "br":
      return terminator.operandCount === 1 ? [] : ["true", "false"];
    case "switch":
      return [
        "default",
        ...terminator.cases.map(([value]) => String(value.type.bits === 1 ? value.unsigned : value.signed)),
      ];
    case "invoke":
      return ["normal", "unwind"];
    case "catchswitch":
    case "cleanupret":
      return unwinds ? ["unwind"] : [];
    default:
      return [];
  }
}

/** The lines of each block's instructions. */
function printBlocks(owner: IRFunction, blocks: readonly Block[]): string[][] {
  const separator = 0;
  const text = collectText((sink) => {
    const printer = new Printer(sink, owner.module);
    printer.locals.load(owner);
    for (const block of blocks) {
      for (const instruction of block.instructions) {
        printInstruction(printer, instruction);
        printer.out.byte(NEWLINE);
      }
      printer.out.byte(separator);
    }
    printer.out.flush();
  });
  return text.split("\0").map((lines) => lines.split("\n").map((line) => line.replace(NUMBERED_SUFFIXES, "")));
}

/**
 * A function's control-flow graph in Graphviz's DOT language: a box for each block, and an arrow for each edge.
 * @example writeFileSync("main.dot", controlFlowDot(main)); // then: dot -Tsvg main.dot
 */
export function controlFlowDot(owner: IRFunction): string {
  if (!(owner instanceof IRFunction))
    throw new UsageError(`controlFlowDot takes a function, not ${describeArgument(owner)}.`);
  const labels = new Labels();
  const name = labels.ofGlobal(owner);
  if (owner.isDeclaration) throw new UsageError(`${name} is only declared, so it has no control flow.`);
  const graph = new ControlFlowGraph().load(owner);
  const edges = graph.blocks.flatMap(({ terminator }, source) => {
    const captions = terminator === undefined ? [] : edgeLabels(terminator);
    return (terminator?.successors ?? []).flatMap((successor, index) => {
      const target = graph.indexOf(successor);
      return target < 0 ? [] : `  b${source} -> b${target}${captions[index] ? ` [label="${captions[index]}"]` : ""};`;
    });
  });

  const bodies = printBlocks(owner, graph.blocks);
  const nodes = graph.blocks.map((block, index) => {
    const label = leftAligned([`${labels.ofLocal(block).slice(1)}:`, ...bodies[index]]);
    return `  b${index} [${graph.search().ranks[index] < 0 ? "style=dashed, " : ""}label=${label}];`;
  });
  const header = [`digraph "${escapeDot(name.slice(0, MAX_PIECE))}" {`, '  node [shape=box, fontname="monospace"];'];
  return [...header, ...nodes, ...edges, "}\n"].join("\n");
}

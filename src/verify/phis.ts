import { type ControlFlowGraph, NO_INDICES, withRoom } from "../analysis/control-flow.ts";
import { NONE } from "../analysis/numbering.ts";
import type { Block } from "../ir/block.ts";
import { mayBeSameValue } from "../ir/equality.ts";
import type { Instruction } from "../ir/instruction.ts";
import { OPCODES } from "../ir/opcodes.ts";
import type { Value } from "../ir/value.ts";
import type { Checker } from "./checker.ts";
import { plural } from "./violation.ts";

/** Checks phis against the edges into their block, in time proportional to their entries. */
export class PhiChecker {
  private readonly checker: Checker;
  private readonly graph: ControlFlowGraph;
  /** By block: how many edges lead from it to the current one. It is all zero between phis. */
  private edges = NO_INDICES;
  /** By block: the operand at which the current phi last named it, or 0. */
  private entries = NO_INDICES;

  constructor(checker: Checker, graph: ControlFlowGraph) {
    this.checker = checker;
    this.graph = graph;
  }

  check(phi: Instruction, block: Block): void {
    if (phi.previous !== undefined && phi.previous.info !== OPCODES.phi) {
      this.checker.error(phi, "a phi must be at the top of its block, before all other instructions");
    }
    if (!this.matchesEdges(phi, block)) this.explain(phi, block);
  }

  private matchesEdges(phi: Instruction, block: Block): boolean {
    const { graph } = this;
    this.edges = withRoom(this.edges, graph.size);
    this.entries = withRoom(this.entries, graph.size);
    const { edges, entries } = this;
    const { nextIncoming, sources } = graph;
    const firstEdge = graph.firstIncoming[graph.indexOf(block)];
    let unmatched = 0;
    for (let edge = firstEdge; edge !== NONE; edge = nextIncoming[edge], unmatched++) edges[sources[edge]]++;

    const count = phi.operandCount;
    let matches = count === 2 * unmatched;
    for (let index = 0; matches && index < count; index += 2) {
      const source = graph.indexOf(phi.operandAt(index + 1) as Block);
      matches = source !== NONE && edges[source] > 0;
      if (!matches) break;
      if (entries[source] !== 0) matches = mayBeSameValue(phi.operand(entries[source] - 1), phi.operand(index));
      edges[source]--;
      entries[source] = index + 1;
    }
    for (let edge = firstEdge; edge !== NONE; edge = nextIncoming[edge]) {
      edges[sources[edge]] = 0;
      entries[sources[edge]] = 0;
    }
    return matches;
  }

  private explain(phi: Instruction, block: Block): void {
    const { checker } = this;
    const sources = new Map<Block, { edges: number; values: Value[] }>();
    const tally = (source: Block): { edges: number; values: Value[] } => {
      if (!sources.has(source)) sources.set(source, { edges: 0, values: [] });
      return sources.get(source) as { edges: number; values: Value[] };
    };
    for (const source of this.graph.predecessors(block)) tally(source).edges++;
    for (const [value, source] of phi.incoming) tally(source).values.push(value);

    const missing: Block[] = [];
    for (const [source, { edges, values }] of sources) {
      if (values.length === 0) {
        missing.push(source);
        continue;
      }
      const name = checker.name(source);
      if (edges === 0) checker.error(phi, `the phi has a value for ${name}, which does not branch to this block`);
      else if (edges !== values.length) {
        checker.error(
          phi,
          `the phi must list ${name} once for each edge: ${plural(edges, "time")}, not ${values.length}`,
        );
      } else if (!values.every((value) => mayBeSameValue(value, values[0]))) {
        checker.error(phi, `the phi has different values for ${name}`);
      }
    }
    if (missing.length === 0) return;
    const named = missing.slice(0, 5).map((source) => checker.name(source));
    const others = missing.length > named.length ? ` and ${missing.length - named.length} more` : "";
    checker.error(phi, `the phi has no value for ${named.join(", ")}${others}, from which control can come`);
  }
}

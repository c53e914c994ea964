import fc from "fast-check";
import { parseModule } from "irsmith";
import { expect, test } from "vitest";
import { ControlFlowGraph } from "../../src/analysis/control-flow.ts";
import { DominatorTree } from "../../src/analysis/dominators.ts";

function functionOf(successors) {
  const blocks = successors.map(
    (targets, index) => `b${index}: indirectbr ptr null, [${targets.map((target) => `label %b${target}`)}]`,
  );
  return parseModule(`define void @f() {\n${blocks.join("\n")}\n}`).getFunction("f");
}

/** The blocks that control reaches when it may not pass `removed`. */
function reachedWithout(successors, removed) {
  const reached = new Set(removed === 0 ? [] : [0]);
  for (const block of reached) for (const target of successors[block]) if (target !== removed) reached.add(target);
  return reached;
}

// Graphs of up to 32 blocks take one algorithm, and larger ones another.
const graphs = fc.integer({ min: 1, max: 64 }).chain((size) => {
  const targets = fc.array(fc.nat(size - 1), { maxLength: 3 });
  return fc.array(targets, { minLength: size, maxLength: size });
});

test("a block dominates those that cannot be reached without it", () => {
  const graph = new ControlFlowGraph();
  const tree = new DominatorTree(graph);
  const property = fc.property(graphs, (successors) => {
    const owner = functionOf(successors);
    const { blocks } = owner;
    graph.load(owner);
    tree.update();
    const expected = blocks.map((_, above) => {
      const reached = reachedWithout(successors, above);
      return blocks.map((_, below) => !reached.has(below));
    });
    expect(blocks.map((above) => blocks.map((below) => tree.dominates(above, below)))).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("reverse post-order leaves out what cannot be reached, and survives printing", () => {
  const owner = functionOf([[3, 2], [], [1], [1, 3], [1]]);
  const graph = new ControlFlowGraph().load(owner);
  String(owner.module);
  expect(graph.reversePostOrder().map(({ name }) => name)).toEqual(["b0", "b2", "b3", "b1"]);
  expect(graph.predecessors(owner.blocks[1]).map(({ name }) => name)).toEqual(["b2", "b3", "b4"]);
});

import type { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import { parseStatement } from "./body.ts";
import type { Holes } from "./holes.ts";
import { moveIntoHost, parserFor } from "./host.ts";
import { parseWhole } from "./module.ts";
import type { Parser } from "./parser.ts";
import { NEXT_NUMBER } from "./scope.ts";

/**
 * Parses instructions that are meant for `owner`, and gives them in blocks that belong to no function of its module. The
 * first has what stands before any label. Only the last may lack a terminator. The intrinsics that they call are declared.
 */
export function parseTemplate(owner: IRFunction, holes: Holes): Block[] {
  const p = parserFor(owner.module, holes.bytes, "<template>");
  p.holes = holes;
  const draft = p.module.adopt(new IRFunction(p.module, "", owner.functionType, owner.type.addressSpace));
  parseWhole(p, () => {
    p.scope.function = draft;
    parseBlocks(p, draft.addBlock());
    p.scope.finishFunction("this template. Interpolate a value that is defined outside it");
  });
  holes.checkAllMet(p);
  moveIntoHost(
    p,
    p.module.functions.filter((fn) => fn !== draft),
  );
  return draft.blocks;
}

function parseBlocks(p: Parser, first: Block): void {
  let block = first;
  while (p.token !== "<end>") {
    const hasLabel = p.token === "name:" || p.token === "0:";
    const mayStart = block.terminator !== undefined || (block === first && block.first === undefined);
    if (hasLabel && mayStart) {
      block = p.scope.defineBlock(p.token === "name:" ? p.word : p.number, p.start);
      p.next();
    } else {
      if (block.terminator !== undefined) block = p.scope.defineBlock(NEXT_NUMBER, p.start);
      parseStatement(p, block);
    }
  }
}

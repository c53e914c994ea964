import type { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { spellName } from "../../ir/spelling.ts";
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
      const { start } = p;
      const instruction = parseStatement(p, block);
      if (instruction.info === OPCODES.call || instruction.info === OPCODES.invoke) checkCall(p, instruction, start);
    }
  }
}

/** Refuses a call that disagrees with its function. LLVM accepts one, and its behaviour is undefined. */
function checkCall(p: Parser, { operands: [callee], site }: Instruction, start: number): void {
  // A call of an intrinsic may be in an older form, and is upgraded later.
  if (!(callee instanceof IRFunction) || callee.name.startsWith("llvm.")) return;
  const name = `@${spellName(callee.name)}`;
  if (site.functionType !== callee.functionType) {
    p.fail(`${name} has type ${callee.functionType}, but is called as ${site.functionType}`, start);
  }
  if (site.callingConvention !== "ccc" && site.callingConvention !== callee.callingConvention) {
    p.fail(`${name} has the convention ${callee.callingConvention}, but is called as ${site.callingConvention}`, start);
  }
}

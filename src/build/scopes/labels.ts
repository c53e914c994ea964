// Labels, and the branches that go to them.

import type { Block } from "../../ir/block.ts";
import { Instruction } from "../../ir/instruction.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { voidType } from "../../ir/types.ts";
import { branchViolation } from "../../ir/typing/control.ts";
import type { Named } from "../builder-base.ts";
import type { Core } from "../core.ts";
import { checkHome, type Home, homeOf } from "../home.ts";
import { dropLifetimes } from "./lifetimes.ts";
import type { Level } from "./stack.ts";

/** A place to jump to. Unlike a branch to a plain block, a jump to a label runs the cleanups of the scopes it leaves. */
export class Label {
  /** Its block, for `blockAddress`. */
  readonly block: Block;
  /** @internal */
  readonly home: Home;
  /** @internal Tells it from the function's other labels, where jumps to several share a cleanup. */
  readonly id: number;
  /** @internal By the clock of the function's scopes; 0 until it is placed. */
  placedAt = 0;
  /** @internal When the first jump to it was made, if that was before it was placed. */
  firstJumpAt = Number.POSITIVE_INFINITY;
  /** @internal The innermost level at its place. */
  level: Level | undefined = undefined;

  /** @internal */
  constructor(core: Core, name: string) {
    this.block = core.newBlock(name);
    this.home = homeOf(core.builder);
    this.id = core.scopes.now();
  }
}

/** A branch target. */
export type Destination = Block | Label;

const SKIPS_DEFER = "would skip a defer whose cleanup then runs. Put the defer in a scope that ends before the label";

export function blockOf(destination: Destination): Block {
  return destination instanceof Label ? destination.block : destination;
}

/** Inserts an unconditional branch. */
export function jump(core: Core, operation: string, destination: Destination): Instruction {
  const target = core.value(operation, blockOf(destination));
  const branch = new Instruction(OPCODES.br, voidType, target, null, null, null, 0);
  core.check(operation, branchViolation(branch));
  return insertBranch(core, operation, branch, [destination]);
}

/**
 * Inserts a checked branch. It goes straight to its labels for now, so that the control-flow graph is always whole.
 * Each level that it leaves reroutes it on closing.
 */
export function insertBranch(
  core: Core,
  operation: string,
  branch: Instruction,
  destinations: readonly Destination[],
  options?: Named,
): Instruction {
  for (const destination of destinations) if (destination instanceof Label) checkJump(core, operation, destination);
  core.insert(operation, branch, options);
  const { top } = core.scopes;
  if (top === undefined) return branch;
  for (const destination of new Set(destinations)) {
    if (destination instanceof Label) top.jumps.push({ branch, label: destination, operation });
    else top.guard?.plainTargets.push(destination);
  }
  return branch;
}

function checkJump(core: Core, operation: string, label: Label): void {
  checkHome(label.home, operation, "the label or loop");
  if (label.home.core !== core || label.block.function !== core.block.function)
    core.fail(operation, "the label was made by another builder");
  const { scopes } = core;
  if (label.placedAt === 0) {
    label.firstJumpAt = Math.min(label.firstJumpAt, scopes.now());
    scopes.awaitedLabels ??= new Set();
    scopes.awaitedLabels.add(label);
    return;
  }
  scopes.backwardTargets ??= new Map();
  scopes.backwardTargets.set(label.block, label);
  if (label.level?.guard?.isClosed) core.fail(operation, `a jump to the label "${label.block.name}" ${SKIPS_DEFER}`);
  dropLifetimes(label.level, (scope) => scope.isClosed);
}

/** Says that a label stands at the current level. Its block is the caller's to place. */
export function bindLabel(core: Core, label: Label): void {
  const { scopes } = core;
  const { top } = scopes;
  const { firstJumpAt } = label;
  if (top?.guard !== undefined && top.guard.openedAt > firstJumpAt)
    core.fail("place", `an earlier jump to the label "${label.block.name}" ${SKIPS_DEFER}`);
  if (top?.scope !== undefined) dropLifetimes(top, (scope) => scope.openedAt > firstJumpAt);
  label.placedAt = scopes.now();
  label.level = top;
  scopes.awaitedLabels?.delete(label);
}

/** Continues at a label, which stands after the current block. */
export function enterLabel(core: Core, label: Label): void {
  bindLabel(core, label);
  core.enter(label.block);
}

// The arms of conditionals and the bodies of loops, and the merging of their values.

import { describeArgument } from "../ir/arguments.ts";
import type { Block } from "../ir/block.ts";
import { type Type, voidType } from "../ir/types.ts";
import { typeViolation } from "../ir/typing/operands.ts";
import { Value } from "../ir/value.ts";
import type { Loop } from "./control-flow.ts";
import { type Core, NEVER } from "./core.ts";
import { checkHome } from "./home.ts";
import { jump, type Label } from "./scopes/labels.ts";

/** An arm that has been emitted. */
export interface Arm {
  readonly start: Block;
  /** By the clock of the function's scopes. */
  readonly startedAt: number;
  /** The block from which it continues; undefined if it has left, by `ret` for example. */
  readonly last: Block | undefined;
  /** What its callback returned. */
  readonly value: unknown;
}

/** Emits an arm in a new block, runs the cleanups that it registers, and jumps to `next`. */
export function emitArm(core: Core, start: Block, emit: () => unknown, next: Block): Arm {
  const { location } = core;
  core.enter(start);
  const { scopes } = core;
  const startedAt = scopes.now();
  const value = scopes.region(emit);
  const last = core.isTerminated ? undefined : core.block;
  // The jump that ends an arm belongs to no source line, and the arm's last line does not outlast it. Either would
  // show a debugger or a coverage report a line that has not run.
  core.location = undefined;
  if (last !== undefined) core.branchInternally(next);
  core.location = location;
  return { start, startedAt, last, value };
}

export function emitLoopBody(core: Core, start: Block, body: (loop: Loop) => unknown, next: Label, exit: Label): void {
  const { scopes } = core;
  const outer = scopes.loop;
  const leaveFor = (operation: string, label: Label): void => {
    checkHome(label.home, operation, "the loop");
    if (isOver) core.fail(operation, "it can be called only while that loop's body is being built");
    jump(core, operation, label);
  };
  const loop: Loop = { break: () => leaveFor("break", exit), continue: () => leaveFor("continue", next) };
  let isOver = false;
  scopes.loop = { next, exit, outer };
  try {
    emitArm(core, start, () => body(loop), next.block);
  } finally {
    scopes.loop = outer;
    isOver = true;
  }
}

/** Whether control can get from an arm's start to its end. After `b.never` it cannot. */
function completes(core: Core, { start, startedAt, last }: Arm): boolean {
  // A `continue` or `goto` may lead back to code before the arm, which need not be walked.
  const { backwardTargets } = core.scopes;
  const isOutside = (block: Block): boolean => (backwardTargets?.get(block)?.placedAt ?? startedAt) < startedAt;
  const reached = new Set([start]);
  for (const block of reached) {
    if (block === last) return true;
    for (const successor of block.successors) if (!isOutside(successor)) reached.add(successor);
  }
  return false;
}

function hasValue(arm: Arm): arm is Arm & { value: Value } {
  return arm.value instanceof Value && arm.value !== NEVER && arm.value.type !== voidType;
}

/**
 * Continues at `end`, and gives the value of the arm that ran. An arm that ends in dead code may have any value or none.
 * Finding that out takes a walk, so it is done only when the arms disagree.
 */
export function joinArms(
  core: Core,
  operation: string,
  arms: readonly Arm[],
  end: Block,
  name?: string,
  what = `${arms.length === 2 ? "the second" : "each"} arm's value, like the first's,`,
): Value {
  const joining = arms.filter((arm) => arm.last !== undefined);
  const agree = joining.every((arm) => hasValue(arm) && arm.value.type === (joining[0].value as Value).type);
  const live = agree ? joining : joining.filter((arm) => arm.value !== NEVER && completes(core, arm));
  let type: Type | undefined;
  for (const arm of live) {
    if (!hasValue(arm))
      core.fail(operation, `each arm must return a value, but one gave ${describeArgument(arm.value)}`);
    type ??= arm.value.type as Type;
    core.check(operation, typeViolation(what, arm.value, type));
  }
  core.enter(end);
  if (type === undefined) return arms.find(hasValue)?.value.type.poison() ?? NEVER;
  const poison = type.poison();
  const valued = new Set(live);
  const incoming = joining.map((arm) => [valued.has(arm) ? (arm.value as Value) : poison, arm.last as Block] as const);
  const phi = core.builder.phi(type, incoming, name);
  phi.location = undefined;
  return phi;
}

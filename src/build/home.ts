// Checks where a variable may be used. A variable from `b.variable`, like a C object, emits code through the builder
// that made it, so using it from another function's body would change the wrong function without any error.

import type { IRFunction } from "../ir/function.ts";
import { spellName } from "../ir/spelling.ts";
import type { Builder } from "./builder.ts";
import { CORE, type Core } from "./core.ts";
import type { Level } from "./scopes/stack.ts";

/** Where something was made. */
export interface Home {
  readonly core: Core;
  readonly function: IRFunction;
  /** The function whose body was running at the time. It is not `function` for a builder that was placed by hand. */
  readonly body: IRFunction | undefined;
  /** The scope at whose end its storage goes. */
  readonly scope: Level | undefined;
}

/** A call of `define` that has not returned yet. */
interface RunningBody {
  readonly function: IRFunction;
  readonly completionSteps: (() => void)[];
  readonly outer: RunningBody | undefined;
}

/** The innermost one on JavaScript's stack. Bodies are never async, so they nest. */
let running: RunningBody | undefined;

/** Runs `emit` as the body of a function, and then the steps that {@link whenDefined} was given. */
export function asBodyOf(fn: IRFunction, emit: () => void): void {
  const body: RunningBody = { function: fn, completionSteps: [], outer: running };
  running = body;
  try {
    emit();
    for (const step of body.completionSteps) step();
  } finally {
    running = body.outer;
  }
}

/** Runs `step` when the `define` that is building a function has emitted all its code. False if none is building it. */
export function whenDefined(fn: IRFunction, step: () => void): boolean {
  let body = running;
  while (body !== undefined && body.function !== fn) body = body.outer;
  body?.completionSteps.push(step);
  return body !== undefined;
}

export function homeOf(b: Builder, scope?: Level): Home {
  const core = b[CORE];
  return { core, function: core.block.function, body: running?.function, scope };
}

/** Refuses the use of something away from its home. `what` names it, as in "the variable". */
export function checkHome(home: Home, operation: string, what = "the variable"): void {
  const { core, function: owner, body, scope } = home;
  const runningBody = running?.function;
  const isInOtherBody = runningBody !== undefined && runningBody !== body && runningBody !== owner;
  const user = isInOtherBody ? runningBody : core.current?.function;
  if (user !== owner && user !== undefined) {
    core.fail(
      operation,
      `${what} belongs to @${spellName(owner.name)}, so the body of @${spellName(user.name)} cannot use it. ` +
        "To make a closure, put what it needs in an environment, and pass that as an argument",
    );
  }
  if (scope?.isClosed) core.fail(operation, `the scope of ${what} has ended. Create it before that scope starts`);
}

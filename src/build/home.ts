// Where a variable may be used. One from `b.variable`, like a C object, emits code through the builder that made it,
// so using it from another function's body would change the wrong function without any error.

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

/** The function whose `define` callback is the innermost one on JavaScript's stack. Bodies are never async. */
let runningBody: IRFunction | undefined;

/** Runs `emit` as the body of a function. */
export function asBodyOf(fn: IRFunction, emit: () => void): void {
  const outer = runningBody;
  runningBody = fn;
  try {
    emit();
  } finally {
    runningBody = outer;
  }
}

export function homeOf(b: Builder, scope?: Level): Home {
  const core = b[CORE];
  return { core, function: core.block.function, body: runningBody, scope };
}

/** Refuses the use of something away from its home. `what` names it, as in "the variable". */
export function checkHome(home: Home, operation: string, what = "the variable"): void {
  const { core, function: owner, body, scope } = home;
  const isInOtherBody = runningBody !== undefined && runningBody !== body && runningBody !== owner;
  const user = isInOtherBody ? runningBody : core.current?.function;
  if (user !== owner && user !== undefined) {
    core.fail(
      operation,
      `${what} belongs to @${spellName(owner.name)}, so the body of @${spellName(user.name)} cannot use it. ` +
        "To make a closure, put what it needs in an environment, and pass that as an argument",
    );
  }
  if (scope?.isClosed) core.fail(operation, `the scope of ${what} has ended. Make it before that scope starts`);
}

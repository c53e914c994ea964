// Lifetime markers, which let LLVM give the variables of different scopes the same stack.

import type { Instruction } from "../../ir/instruction.ts";
import type { Builder } from "../builder.ts";
import { CORE } from "../core.ts";
import { type Home, homeOf } from "../home.ts";
import type { Level } from "./stack.ts";

export interface ScopedVariable {
  readonly address: Instruction;
  readonly startedAt: number;
  readonly markers: Instruction[];
}

/** Gives a fixed-size alloca a lifetime from here to the end of the innermost `b.scope`, if there is one. */
export function scopeAlloca(b: Builder, address: Instruction): Home {
  const { scopes, isTerminated } = b[CORE];
  const scope = scopes.top?.scope;
  if (scope !== undefined && !isTerminated) {
    scope.variables.push({ address, startedAt: scopes.now(), markers: [b.intrinsic("lifetime.start", [address])] });
    scope.onExit ??= () => {
      for (const variable of scope.variables.toReversed())
        variable.markers.push(b.intrinsic("lifetime.end", [variable.address]));
    };
  }
  return homeOf(b, scope);
}

/**
 * Removes the markers of a scope's variables that were made after some time, because a jump bypasses their start.
 * Such a variable then lives as long as the function.
 */
export function dropLifetimesSince(scope: Level, time: number): void {
  const { variables } = scope;
  while (variables.length > 0 && variables[variables.length - 1].startedAt > time) {
    for (const marker of (variables.pop() as ScopedVariable).markers) marker.detach();
  }
  if (variables.length === 0) scope.onExit = undefined;
}

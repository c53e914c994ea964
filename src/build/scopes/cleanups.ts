import type { Core } from "../core.ts";
import { Lifetimes } from "./lifetimes.ts";
import { canUnwind, Handler } from "./unwinding.ts";

export const CLEANUP_TIMES = ["always", "exit", "unwind"] as const;
/**
 * When a cleanup runs: on every exit (`"always"`), on every exit except by an exception (`"exit"`), or only on an
 * exception (`"unwind"`).
 */
export type CleanupTime = (typeof CLEANUP_TIMES)[number];

export function inScope<R>(core: Core, body: () => R): R {
  return core.structured(() => {
    const { scopes } = core;
    return scopes.region(() => {
      const level = scopes.open("scope");
      level.lifetimes = new Lifetimes(core, level);
      return body();
    });
  });
}

export function pushCleanup(core: Core, emit: () => unknown, on: CleanupTime): void {
  const { scopes, location } = core;
  const outerHandler = scopes.top?.handler;
  const level = scopes.open("cleanup");
  if (on !== "unwind") level.onExit = () => scopes.emitCleanup(emit, location, outerHandler);
  if (on !== "exit" && canUnwind(core)) level.handler = new Handler(core, { kind: "cleanup", emit }, outerHandler);
}

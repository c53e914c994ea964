// The scopes that are open in a function. As in Clang's code generator, they form a stack with a level for each
// cleanup. Nothing is emitted for a level until it closes: by then, all its exits are known.

import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { type Core, refuseAsync } from "../core.ts";
import type { Generator } from "../generators.ts";
import { endRelay, type Jump, type Relay, type ReturnPoint, routeExits } from "./exits.ts";
import type { Label } from "./labels.ts";
import { dropLifetimes, type Lifetimes } from "./lifetimes.ts";
import { closeHandler, type Handler } from "./unwinding.ts";

/**
 * - `scope`: a call of `b.scope`, which ends the lifetimes of its variables.
 * - `cleanup`: code from `b.defer`.
 * - `try`: the body of a `b.try`.
 * - `sealed`: a cleanup's own code while it is being emitted. No jump may leave it.
 */
export type LevelKind = "scope" | "cleanup" | "try" | "sealed";

/** A loop that the builder is in. */
export interface OpenLoop {
  readonly next: Label;
  readonly exit: Label;
  readonly outer: OpenLoop | undefined;
}

/** One entry of the stack. */
export class Level {
  readonly kind: LevelKind;
  readonly outer: Level | undefined;
  readonly openedAt: number;
  /** The innermost level, this one included, that a jump can neither enter nor leave unnoticed. */
  readonly guard: Level | undefined;
  /** The innermost `scope` level, this one included. */
  readonly scope: Level | undefined;
  /** Where an exception goes from here; undefined if it goes straight to the caller. */
  handler: Handler | undefined;
  /** Emits the code that runs when control leaves other than by unwinding. */
  onExit: (() => void) | undefined = undefined;
  isClosed = false;
  /** Jumps made at this level or passed on by inner ones. Those that leave it must go through `onExit`. */
  readonly jumps: Jump[] = [];
  /** The ends of inner levels' exit code, from which jumps continue. */
  readonly relays: Relay[] = [];
  /** The blocks that plain branches go to. They run no cleanup, so they must stay inside. */
  readonly plainTargets: Block[] = [];
  /** The variables of a `scope` level. */
  lifetimes: Lifetimes | undefined = undefined;

  constructor(kind: LevelKind, outer: Level | undefined, openedAt: number) {
    this.kind = kind;
    this.outer = outer;
    this.openedAt = openedAt;
    this.guard = kind === "cleanup" || kind === "sealed" ? this : outer?.guard;
    this.scope = kind === "scope" ? this : kind === "sealed" ? undefined : outer?.scope;
    this.handler = outer?.handler;
  }
}

export class ScopeStack {
  readonly core: Core;
  readonly function: IRFunction;
  top: Level | undefined = undefined;
  loop: OpenLoop | undefined = undefined;
  generator: Generator | undefined = undefined;
  returnPoint: ReturnPoint | undefined = undefined;
  /** Called at each `ret`, so that a C definition can refuse one that bypasses its convention. */
  onReturn: (() => void) | undefined = undefined;
  /** Shared by all the cleanups that run while a landing pad unwinds. */
  terminateHandler: Handler | undefined = undefined;
  /** How many exception pads have been made. */
  padCount = 0;
  /** Labels that are jumped to, and not yet placed. */
  awaitedLabels: Set<Label> | undefined = undefined;
  /** The labels that are jumped back to, by their blocks. */
  backwardTargets: Map<Block, Label> | undefined = undefined;
  /** How many regions are open: see {@link region}. */
  depth = 0;
  private clock = 0;
  /** When the builder last moved to each block, while a guard was open. */
  private visits: Map<Block, number> | undefined = undefined;

  constructor(core: Core, fn: IRFunction) {
    this.core = core;
    this.function = fn;
  }

  /** A number greater than any before it. Comparing these tells what lies inside a level: all that came after it. */
  now(): number {
    return ++this.clock;
  }

  open(kind: LevelKind): Level {
    this.top = new Level(kind, this.top, this.now());
    return this.top;
  }

  /** Runs `emit`, and closes the levels that it opens. A function's body, each arm and each scope is a region. */
  region<R>(emit: () => R): R {
    const { top } = this;
    this.depth++;
    try {
      const result = emit();
      refuseAsync(this.core.builder, result);
      if (this.top !== top) this.closeDownTo(top);
      return result;
    } finally {
      this.top = top;
      this.depth--;
    }
  }

  /** Emits a cleanup's code, which belongs to the place in the source where it was registered. */
  emitCleanup(emit: () => unknown, location: MetadataNode | undefined, handler: Handler | undefined): void {
    const { core } = this;
    const outerLocation = core.location;
    core.location = location;
    this.region(() => {
      this.open("sealed").handler = handler;
      return emit();
    });
    core.location = outerLocation;
  }

  noteVisit(block: Block): void {
    if (this.top?.guard === undefined) return;
    this.visits ??= new Map();
    this.visits.set(block, this.now());
  }

  /** The user has moved the builder by hand. Branches that the stack does not see may lead to the code that follows. */
  noteManualMove(): void {
    dropLifetimes(this.top, () => true);
  }

  private closeDownTo(outer: Level | undefined): void {
    const relays: (Relay | undefined)[] = [];
    while (this.top !== outer && this.top !== undefined) relays.push(this.close(this.top));
    for (const relay of relays) if (relay !== undefined) endRelay(relay);
  }

  private close(level: Level): Relay | undefined {
    this.top = level.outer;
    level.isClosed = true;
    for (const target of level.plainTargets) this.checkStaysInside(level, target);
    level.lifetimes?.start();
    if (!this.core.isTerminated) level.onExit?.();
    const relay = routeExits(this, level);
    if (level.kind !== "sealed" && level.handler !== level.outer?.handler) closeHandler(this, level.handler as Handler);
    return relay;
  }

  private checkStaysInside(level: Level, target: Block): void {
    const isInside = (this.visits?.get(target) ?? 0) > level.openedAt;
    if (isInside || target.terminator?.opcode === "unreachable") return;
    this.core.fail(
      "br",
      `a branch to the block "${target.name}" leaves a scope without running its cleanups. ` +
        "Branch to a label instead: see b.label and b.place",
    );
  }
}

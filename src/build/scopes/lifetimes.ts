// Lifetime markers, which let LLVM give the variables of different scopes the same stack slot. A variable's lifetime
// starts where its scope does, so it may be made on first use, in one arm of an `if`. LLVM's stack colouring delays the
// start to the first use by itself.

import type { Block } from "../../ir/block.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { Builder } from "../builder.ts";
import { CORE, type Core } from "../core.ts";
import { type Home, homeOf } from "../home.ts";
import type { Level } from "./stack.ts";

/** The variables of one scope. */
export class Lifetimes {
  private readonly core: Core;
  private readonly level: Level;
  private readonly startBlock: Block;
  /** The last instruction before the scope. */
  private readonly anchor: Instruction | undefined;
  private readonly addresses: Instruction[] = [];
  private readonly markers: Instruction[] = [];
  private isDropped: boolean;

  constructor(core: Core, level: Level) {
    this.core = core;
    this.level = level;
    this.startBlock = core.block;
    this.anchor = core.block.last;
    this.isDropped = core.isTerminated;
  }

  add(address: Instruction): void {
    if (this.isDropped) return;
    this.addresses.push(address);
    this.level.onExit ??= () => this.mark("lifetime.end");
  }

  /** Adds the markers at the scope's start, once all its variables are known. */
  start(): void {
    const { core, anchor } = this;
    if (this.addresses.length === 0) return;
    const block = anchor === undefined ? this.startBlock : anchor.block;
    if (block === undefined) {
      this.drop();
      return;
    }
    // The allocas themselves may have been added after the anchor.
    let next = anchor === undefined ? block.first : anchor.next;
    while (next?.opcode === "phi" || next?.opcode === "alloca") next = next.next;
    core.excursion(() => {
      core.current = block;
      core.before = next;
      this.mark("lifetime.start");
    });
  }

  /** Removes all markers, because control can get into the scope other than by its start. */
  drop(): void {
    for (const marker of this.markers.splice(0)) marker.detach();
    this.addresses.length = 0;
    this.level.onExit = undefined;
    this.isDropped = true;
  }

  private mark(intrinsic: string): void {
    const { core } = this;
    const { location } = core;
    core.location = undefined;
    for (const address of this.addresses) this.markers.push(core.builder.intrinsic(intrinsic, [address]));
    core.location = location;
  }
}

/** Gives a fixed-size alloca the lifetime of the innermost `b.scope`, if there is one. */
export function scopeAlloca(b: Builder, address: Instruction): Home {
  const scope = b[CORE].scopes.top?.scope;
  scope?.lifetimes?.add(address);
  return homeOf(b, scope);
}

/** Drops the markers of the scopes around a level, from the innermost outwards, while control `bypasses` their start. */
export function dropLifetimes(level: Level | undefined, bypasses: (scope: Level) => boolean): void {
  for (let scope = level?.scope; scope !== undefined && bypasses(scope); scope = scope.outer?.scope)
    scope.lifetimes?.drop();
}

// Routes the jumps that leave a level of the scope stack (see stack.ts) through one shared copy of its exit code. A phi
// at the start of that copy says which label control is heading for, and a switch at its end continues to that label or
// to the next level's copy. A switch lists only the labels that lie before the next copy, so the code grows with exits
// plus cleanups.

import type { Block } from "../../ir/block.ts";
import { Instruction } from "../../ir/instruction.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { i32, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { Core } from "../core.ts";
import { jump, Label } from "./labels.ts";
import type { Level, ScopeStack } from "./stack.ts";

/** A branch that still goes straight to its label. */
export interface Jump {
  readonly branch: Instruction;
  readonly label: Label;
  /** The method that made it, for messages. */
  readonly operation: string;
}

/** The last block of a level's exit code. */
export interface Relay {
  readonly block: Block;
  readonly labels: Set<Label>;
  /** The id of the label that control is heading for. */
  readonly selector: Value;
}

/** Where each `ret` that has cleanups to run ends up. */
export interface ReturnPoint {
  readonly label: Label;
  readonly slot: Instruction | undefined;
}

export function returnThroughCleanups(core: Core, result: Value | null): Instruction {
  const { scopes, builder: b } = core;
  if (scopes.returnPoint === undefined) {
    const label = new Label(core, "return");
    const slot = result === null ? undefined : b.alloca(result.type, "retval");
    // It counts as placed before any level was opened, and so lies outside them all.
    label.placedAt = -1;
    core.outOfLine(label.block, () => {
      const value = slot === undefined ? null : b.load(slot.elementType, slot);
      core.insert("ret", new Instruction(OPCODES.ret, voidType, value, null, null, null, 0), undefined);
    });
    scopes.returnPoint = { label, slot };
  }
  const { label, slot } = scopes.returnPoint;
  if (result !== null && slot !== undefined && !core.isTerminated) b.store(result, slot);
  return jump(core, "ret", label);
}

/**
 * Deals with the jumps of a level that has just closed. If that makes a relay, its block is left open: the next level to
 * close may send it on, and otherwise {@link endRelay} must end it.
 */
export function routeExits(scopes: ScopeStack, level: Level): Relay | undefined {
  const { core } = scopes;
  const { outer, onExit } = level;
  const leaves = (label: Label): boolean => label.placedAt < level.openedAt;
  const jumps = level.jumps.filter(({ label }) => leaves(label));
  const relays = level.relays.filter(({ labels }) => someLabel(labels, leaves));
  if (jumps.length === 0 && relays.length === 0) return undefined;
  if (level.kind === "sealed") {
    core.fail("defer", "a cleanup cannot be left by ret, break, continue, goto or yield, since it runs on scope exit");
  }

  const routed: Jump[] = [];
  for (const exit of jumps) {
    // The target of an `indirectbr` is an address, so nothing can come between. Missing a lifetime's end is harmless.
    const isFixed = exit.branch.info === OPCODES.indirectbr;
    if (isFixed && level.guard === level) core.fail(exit.operation, "it cannot leave a scope that has cleanups");
    if (onExit === undefined || isFixed) outer?.jumps.push(exit);
    else routed.push(exit);
  }
  if (onExit === undefined) for (const relay of relays) outer?.relays.push(relay);
  const isShared = onExit !== undefined && (routed.length > 0 || relays.length > 0);
  return isShared ? emitSharedExit(scopes, level, routed, relays, leaves) : undefined;
}

function labelsWhere(labels: Set<Label>, test: (label: Label) => boolean): Label[] {
  const found: Label[] = [];
  for (const label of labels) if (test(label)) found.push(label);
  return found;
}

function someLabel(labels: Set<Label>, test: (label: Label) => boolean): boolean {
  for (const label of labels) if (test(label)) return true;
  return false;
}

function emitSharedExit(
  { core }: ScopeStack,
  level: Level,
  jumps: readonly Jump[],
  relays: readonly Relay[],
  leaves: (label: Label) => boolean,
): Relay | undefined {
  const shared = core.newBlock("cleanup");
  const sources = reroute(jumps, shared);
  const incoming = jumps.map(({ label }, index): [Value, Block] => [i32.const(label.id), sources[index]]);
  for (const relay of relays) incoming.push([relay.selector, relay.block]);

  // The largest set of labels is taken over and the others are added to it, so a label is seldom copied.
  const sets = relays.map((relay) => relay.labels).sort((a, b) => b.size - a.size);
  for (const relay of relays) {
    const staying = labelsWhere(relay.labels, (label) => !leaves(label));
    for (const label of staying) relay.labels.delete(label);
    relay.block.terminator?.detach();
    branchBySelector(relay, staying, shared);
  }
  const [labels = new Set<Label>(), ...smaller] = sets;
  for (const set of smaller) for (const label of set) labels.add(label);
  for (const { label } of jumps) labels.add(label);

  return core.outOfLine(shared, () => {
    const [first] = labels;
    const selector = labels.size === 1 ? i32.const(first.id) : core.builder.phi(i32, incoming, "cleanup.dest");
    level.onExit?.();
    if (core.isTerminated) return undefined;
    const relay = { block: core.block, labels, selector };
    level.outer?.relays.push(relay);
    return relay;
  });
}

/** Sends a relay that is still open straight to its labels. An outer level that closes later may reroute it. */
export function endRelay(relay: Relay): void {
  if (relay.block.terminator !== undefined) return;
  const [first, ...others] = relay.labels;
  branchBySelector(relay, others, first.block);
}

/** Sends jumps to `shared`, and gives the block from which each now comes. */
function reroute(jumps: readonly Jump[], shared: Block): Block[] {
  // A branch with several labels needs a block for each, since a phi has one value for each predecessor.
  const detours = new Map<Instruction, Map<Value, Block>>();
  const sources = jumps.map(({ branch, label }) => {
    const source = branch.block as Block;
    if (branch.operandCount === 1) {
      branch.setOperand(0, shared);
      return source;
    }
    const detour = source.function.addBlock("cleanup.edge");
    detour.append(new Instruction(OPCODES.br, voidType, shared, null, null, null, 0));
    detours.set(branch, (detours.get(branch) ?? new Map()).set(label.block, detour));
    return detour;
  });
  for (const [branch, replacements] of detours) {
    for (const [index, operand] of branch.operands.entries()) {
      const detour = replacements.get(operand);
      if (detour !== undefined) branch.setOperand(index, detour);
    }
  }
  return sources;
}

function branchBySelector({ block, selector }: Relay, cases: readonly Label[], otherwise: Block): void {
  const pairs = cases.flatMap((label) => [i32.const(label.id), label.block]);
  block.append(
    pairs.length === 0
      ? Instruction.of(OPCODES.br, voidType, [otherwise])
      : Instruction.of(OPCODES.switch, voidType, [selector, otherwise, ...pairs]),
  );
}

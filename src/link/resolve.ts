// Decides, before anything is changed, which module's definition of each name and comdat wins.

import { ConstantExpression } from "../ir/constant-expression.ts";
import { isSameValue } from "../ir/equality.ts";
import {
  type Comdat,
  type ComdatSelection,
  GlobalAlias,
  GlobalObject,
  type GlobalValue,
  GlobalVariable,
} from "../ir/globals.ts";
import type { IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import type { Value } from "../ir/value.ts";
import { clash, contrast, type Sides, spellConstant, spellGlobal } from "./errors.ts";

export const isLinkOnce = ({ linkage }: GlobalValue): boolean => linkage === "linkonce" || linkage === "linkonce_odr";
const isWeak = ({ linkage }: GlobalValue): boolean => linkage === "weak" || linkage === "weak_odr";

/** Whether the linker sees no definition: `available_externally` only lends a body to the optimiser. */
export function isUndefined(global: GlobalValue): boolean {
  return global.isDeclaration || global.linkage === "available_externally";
}

/** The function or variable at an address, through aliases and expressions. `ends` keeps where each of those led. */
function objectAt(address: Value | undefined, ends = new Map<Value, Value | undefined>()): GlobalObject | undefined {
  const seen = new Set<Value>();
  let value = address;
  while ((value instanceof GlobalAlias || value instanceof ConstantExpression) && !seen.has(value)) {
    seen.add(value);
    value = ends.get(value) ?? value.operand(0);
  }
  for (const step of seen) ends.set(step, value);
  return value instanceof GlobalObject ? value : undefined;
}

export type ComdatFinder = (global: GlobalValue) => Comdat | undefined;

/** An alias is in the comdat of what it names. One finder follows a chain of aliases only once. */
export function comdatFinder(): ComdatFinder {
  const ends = new Map<Value, Value | undefined>();
  return (global) => (global instanceof GlobalObject ? global.comdat : objectAt(global, ends)?.comdat);
}

/** The destination's global that a source's global is one with. */
export function counterpartOf(destination: IRModule, global: GlobalValue): GlobalValue | undefined {
  const namesake = global.isLocal ? undefined : destination.getGlobal(global.name);
  return namesake?.isLocal ? undefined : namesake;
}

/** Whether the source's definition takes the place of the destination's global. */
export function sourceWins(sides: Sides, ours: GlobalValue, theirs: GlobalValue): boolean {
  if (isUndefined(theirs)) return ours.isDeclaration;
  if (isUndefined(ours)) return true;
  if (theirs.linkage === "common") {
    if (ours.linkage !== "common") return isLinkOnce(ours) || isWeak(ours);
    const { dataLayout } = sides.destination;
    return dataLayout.sizeOf(theirs.valueType) > dataLayout.sizeOf(ours.valueType);
  }
  if (isLinkOnce(theirs) || isWeak(theirs)) return isLinkOnce(ours) && isWeak(theirs);
  if (isLinkOnce(ours) || isWeak(ours) || ours.linkage === "common") return true;
  const [first, second] = [ours, theirs].map(
    ({ kind, valueType }) => `as ${/^[ai]/.test(kind) ? "an" : "a"} ${kind} of type ${valueType}`,
  );
  const advice = "Rename one, or give one internal or weak linkage.";
  throw clash(sides, `${spellGlobal(theirs)} is defined twice: ${contrast(sides, first, second)}. ${advice}`);
}

const APPENDING_PROPERTIES = ["linkage", "constant", "align", "visibility", "unnamedAddr", "section", "type"] as const;

/** Refuses two arrays that cannot be joined. */
export function checkAppending(
  sides: Sides,
  ours: GlobalValue,
  theirs: GlobalValue,
  sameType: (a: GlobalValue, b: GlobalValue) => boolean,
): void {
  if (ours.isDeclaration || theirs.isDeclaration) return;
  const refuse = (what: string, first: unknown, second: unknown): never => {
    const values = contrast(sides, String(first ?? "not set"), String(second ?? "not set"));
    throw clash(sides, `${spellGlobal(theirs)} has appending linkage, but its ${what} is ${values}.`);
  };
  for (const property of APPENDING_PROPERTIES) {
    const [first, second] = [ours, theirs].map((global) => (global as GlobalVariable)[property]);
    if (first !== second) refuse(property, first, second);
  }
  if (!sameType(ours, theirs)) refuse("type", ours.valueType, theirs.valueType);
}

export interface ComdatChoice {
  readonly selection: ComdatSelection;
  /** Whose members are kept. */
  readonly keep: "destination" | "source" | "both";
}

/** `ours` is the selection of the destination's comdat of that name, if it has members. */
export function chooseComdat(
  sides: Sides,
  ours: ComdatSelection | undefined,
  { name, selection: theirs }: Comdat,
): ComdatChoice {
  if (ours === undefined) return { selection: theirs, keep: "source" };
  const refuse = (what: string, first: unknown, second: unknown): never => {
    throw clash(sides, `the comdat $${spellName(name)} ${what} ${contrast(sides, String(first), String(second))}.`);
  };
  const isLoose = (selection: ComdatSelection): boolean => selection === "any" || selection === "largest";
  if (ours !== theirs && !(isLoose(ours) && isLoose(theirs))) refuse("is selected as", ours, theirs);
  const selection = ours === theirs ? ours : "largest";
  if (selection === "any") return { selection: ours, keep: "destination" };
  if (selection === "nodeduplicate") return { selection, keep: "both" };

  const [first, second] = [sides.destination, sides.source].map((module) => {
    const leader = objectAt(module.getGlobal(name));
    if (leader instanceof GlobalVariable) return { leader, size: module.dataLayout.sizeOf(leader.valueType) };
    throw clash(
      sides,
      `the comdat $${spellName(name)} is selected as ${selection}, but "${module.name}" has no variable of that name.`,
    );
  });
  if (selection === "samesize" && first.size !== second.size)
    refuse("must have one size, but has", `${first.size} bytes`, `${second.size} bytes`);
  if (selection === "exactmatch") {
    const [ourValue, theirValue] = [first.leader.initializer, second.leader.initializer];
    const isSame = ourValue && theirValue ? isSameValue(ourValue, theirValue) : ourValue === theirValue;
    if (!isSame) {
      const [ourText, theirText] = [ourValue, theirValue].map((value) => value && spellConstant(value).slice(0, 200));
      refuse("must match exactly, but holds", ourText, theirText);
    }
  }
  const isLarger = selection === "largest" && second.size > first.size;
  return isLarger ? { selection: theirs, keep: "source" } : { selection: ours, keep: "destination" };
}

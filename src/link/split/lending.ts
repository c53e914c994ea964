// Gives each unit copies of the small functions that it calls in other units, so that LLVM can inline them.
//
// ThinLTO can import such functions itself, but it then compiles a unit again whenever anything changes in any unit
// that it imports from. In a real program that is nearly every unit, after nearly every edit. With copies, a unit
// changes only when a function that it has a copy of does.
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue, Linkage } from "../../ir/globals.ts";
import { sizeOf } from "./cuts.ts";
import type { Group, Grouping } from "./groups.ts";
import type { References } from "./references.ts";

/**
 * The most instructions that a copied function may have, by its distance in calls from the unit's own code. The last
 * holds from there on. Optimising takes about two thirds of a front end's instructions away.
 */
const SIZE_LIMITS = [240, 140, 80, 40];
/** The linkages under which the body that we see is the one that runs. */
const FINAL_LINKAGES: readonly Linkage[] = ["external", "internal", "private", "linkonce_odr", "weak_odr"];
const NEVER_INLINED = ["noinline", "naked", "presplitcoroutine"];

function canLend(callee: GlobalValue, { references, groupOf, root, pinned, repeated }: Grouping): boolean {
  if (!(callee instanceof IRFunction) || !FINAL_LINKAGES.includes(callee.linkage) || pinned.has(callee)) return false;
  const [group, found] = [groupOf.get(callee), references.get(callee)];
  if (group === undefined || group === root || found === undefined || callee.hasBlockAddresses) return false;
  if (found.tied.length > 0 || NEVER_INLINED.some((name) => callee.attributes.function.has(name))) return false;
  // Its group says what it needs through repeated functions too.
  const needed = [...found.globals].some((used) => repeated.has(used)) ? group.references : found.globals;
  return ![...needed].some((used) => pinned.has(used));
}

function calleesOf({ globals, addressed }: References): GlobalValue[] {
  const taken = new Set(addressed);
  return [...globals].filter((global) => !taken.has(global));
}

/** What a unit borrows: the nearest and smallest functions first, until they are as large as the unit itself. */
export function functionsToBorrow(groups: readonly Group[], grouping: Grouping): Set<GlobalValue> {
  const referencesOf = (global: GlobalValue) => grouping.references.get(global) as References;
  const own = groups.flatMap(({ members }) => members);
  const seen = new Set(own);
  const borrowed = new Set<GlobalValue>();
  let room = sizeOf(groups);
  for (let [callers, distance] = [own, 0]; callers.length > 0; distance++) {
    const limit = SIZE_LIMITS[Math.min(distance, SIZE_LIMITS.length - 1)];
    const callees = [...new Set(callers.flatMap((caller) => calleesOf(referencesOf(caller))))].filter(
      (each) => !seen.has(each),
    );
    for (const callee of callees) seen.add(callee);
    // A repeated function is in the unit already, and what it calls is as near as it is.
    callers = callees.filter((callee) => grouping.repeated.has(callee));
    const candidates = callees.filter((callee) => canLend(callee, grouping) && referencesOf(callee).size <= limit);
    for (const callee of candidates.sort((a, b) => referencesOf(a).size - referencesOf(b).size)) {
      room -= referencesOf(callee).size;
      if (room < 0) return borrowed;
      borrowed.add(callee);
      callers.push(callee);
    }
  }
  return borrowed;
}

/** What borrowed functions refer to, directly or through repeated ones. */
export function usedBy(borrowed: ReadonlySet<GlobalValue>, { references, repeated }: Grouping): Set<GlobalValue> {
  const used = new Set(borrowed);
  // The set grows as it is read.
  for (const global of used) {
    if (!borrowed.has(global) && !repeated.has(global)) continue;
    for (const each of references.get(global)?.globals ?? []) used.add(each);
  }
  return used;
}

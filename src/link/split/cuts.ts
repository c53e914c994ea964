// Divides a module's groups among units, so that an edit moves few of them.
import type { IRModule } from "../../ir/module.ts";
import type { Group, Grouping } from "./groups.ts";
import { stableHash } from "./hash.ts";

/** A function's group, with the data that it is the first to use. */
interface Item {
  readonly groups: Group[];
  /** Decides whether a unit starts here. */
  readonly hash: number;
}

export const hasCode = ({ members }: Group) => members.some(({ kind }) => kind === "function");

/** The groups in the order of their functions, since neighbours tend to call each other and share their types. */
function itemsOf(module: IRModule, { root, groupOf }: Grouping): Item[] {
  const placed = new Set<Group>();
  const place = (start: Group, groups: Group[]): Group[] => {
    placed.add(start);
    for (let index = groups.push(start) - 1; index < groups.length; index++) {
      for (const used of groups[index].references) {
        const group = groupOf.get(used);
        if (group === undefined || placed.has(group) || hasCode(group)) continue;
        placed.add(group);
        groups.push(group);
      }
    }
    return groups;
  };

  const items: Item[] = [{ groups: place(root, []), hash: 0 }];
  for (const func of module.functions) {
    const group = groupOf.get(func);
    if (group !== undefined && !placed.has(group))
      items.push({ groups: place(group, []), hash: stableHash(func.name) });
  }
  for (const group of groupOf.values()) if (!placed.has(group)) place(group, items[0].groups);
  return items;
}

export const sizeOf = (groups: readonly Group[]): number => groups.reduce((sum, { size }) => sum + size, 0);

/**
 * The groups of each unit. Every function is offered as the start of one, in the order of their names' hashes, and is
 * taken if that leaves at least `least` instructions on both sides. A cut thus depends only on the code near it.
 */
export function cutIntoUnits(module: IRModule, grouping: Grouping, least: number): Group[][] {
  const items = itemsOf(module, grouping);
  const offsets = [0];
  for (const [index, { groups }] of items.entries()) offsets.push(offsets[index] + sizeOf(groups));

  const units: Group[][] = [];
  const pending = [[0, items.length]];
  for (let range = pending.pop(); range; range = pending.pop()) {
    const [start, end] = range;
    let cut: number | undefined;
    for (let index = start + 1; index < end; index++) {
      const leavesRoom = offsets[index] - offsets[start] >= least && offsets[end] - offsets[index] >= least;
      if (leavesRoom && (cut === undefined || items[index].hash < items[cut].hash)) cut = index;
    }
    if (cut === undefined) units.push(items.slice(start, end).flatMap(({ groups }) => groups));
    else pending.push([cut, end], [start, cut]);
  }
  return units;
}

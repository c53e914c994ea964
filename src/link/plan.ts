import type { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import { spellStructBody, spellType } from "../ir/type-spelling.ts";
import type { StructType } from "../ir/types.ts";
import type { Sides } from "./errors.ts";
import { mergeFlags } from "./flags.ts";
import {
  type ComdatChoice,
  type ComdatFinder,
  checkAppending,
  chooseComdat,
  comdatFinder,
  counterpartOf,
  isLinkOnce,
  sourceWins,
} from "./resolve.ts";
import type { Survey } from "./survey.ts";
import { checkTargets } from "./target.ts";

/** What a link will do. Making it finds every clash, and changes nothing. */
export interface Plan {
  readonly onlyNeeded: boolean;
  readonly comdatOf: ComdatFinder;
  readonly comdats: ReadonlyMap<string, ComdatChoice>;
  /** The destination's members of the comdats that the source wins. */
  readonly displaced: ReadonlySet<GlobalValue>;
  /** The source's definitions that are brought over even if nothing uses them. */
  readonly roots: ReadonlySet<GlobalValue>;
  /** The source's `linkonce` members of each comdat that would win, which come over when any member does. */
  readonly companions: ReadonlyMap<string, readonly GlobalValue[]>;
  readonly warnings: readonly string[];
}

/** Whether two arrays have elements that are alike, whatever their structs are named. */
function haveLikeElements(...arrays: GlobalValue[]): boolean {
  const spellFields = (struct: StructType): string => spellStructBody(struct, (field) => spellType(field, spellFields));
  const [first, second] = arrays.map(
    ({ valueType }) => valueType.kind === "array" && spellType(valueType.element, spellFields),
  );
  return first !== false && first === second;
}

export function planLink(sides: Sides, survey: Survey, onlyNeeded: boolean): Plan {
  const { destination, source } = sides;
  checkTargets(sides);
  const { warnings } = mergeFlags(sides);
  const { globals } = source;
  const comdatOf = comdatFinder();
  const comdats = new Map<string, ComdatChoice>();
  const choiceFor = (global: GlobalValue): ComdatChoice | undefined => {
    const comdat = comdatOf(global);
    if (comdat !== undefined && !comdats.has(comdat.name)) {
      const ours = survey.membersOf(comdat.name).at(-1)?.comdat;
      comdats.set(comdat.name, chooseComdat(sides, ours?.selection, comdat));
    }
    return comdat && comdats.get(comdat.name);
  };
  for (const global of globals) {
    if (global.kind === "function") (global as IRFunction).checkNotReleased();
    choiceFor(global);
  }
  const isLost = (name: string | undefined): boolean => name !== undefined && comdats.get(name)?.keep === "source";
  const displaced = new Set<GlobalValue>([...comdats.keys()].filter(isLost).flatMap((name) => survey.membersOf(name)));
  if (displaced.size > 0) {
    for (const alias of destination.aliases) if (isLost(comdatOf(alias)?.name)) displaced.add(alias);
  }

  const roots = new Set<GlobalValue>();
  const companions = new Map<string, GlobalValue[]>();
  for (const theirs of globals) {
    const ours = counterpartOf(destination, theirs);
    if (theirs.linkage === "appending" || ours?.linkage === "appending") {
      if (ours !== undefined) checkAppending(sides, ours, theirs, haveLikeElements);
      if (!theirs.isDeclaration) roots.add(theirs);
      continue;
    }
    if (theirs.isDeclaration || choiceFor(theirs)?.keep === "destination") continue;
    const isOpen = ours === undefined || displaced.has(ours);
    if (onlyNeeded && !isOpen && !ours.isDeclaration) continue;
    if (!isOpen && !sourceWins(sides, ours, theirs)) continue;

    const comdat = comdatOf(theirs);
    if (comdat !== undefined && isLinkOnce(theirs)) {
      const members = companions.get(comdat.name) ?? [];
      members.push(theirs);
      companions.set(comdat.name, members);
    }
    const waitsForUse = onlyNeeded || theirs.isLocal || isLinkOnce(theirs) || theirs.linkage === "available_externally";
    if (ours !== undefined || !waitsForUse) roots.add(theirs);
  }
  return { onlyNeeded, comdatOf, comdats, displaced, roots, companions, warnings };
}

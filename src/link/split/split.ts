import type { Module } from "../../build/module.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { IRModule } from "../../ir/module.ts";
import type { ByteSink } from "../../support/byte-writer.ts";
import { mixHash } from "../../support/checksum.ts";
import { UsageError } from "../../support/errors.ts";
import { lazy } from "../../support/lazy.ts";
import { areSameItems } from "../../support/lists.ts";
import { checkOptions } from "../../support/options.ts";
import { ModulePrinter } from "../../text/print/module.ts";
import { cloneModule } from "../clone.ts";
import { describedVariables } from "./compile-units.ts";
import { cutIntoUnits, hasCode, sizeOf } from "./cuts.ts";
import { writeFingerprint } from "./fingerprint.ts";
import { type Group, type Grouping, groupDefinitions, USED_LISTS } from "./groups.ts";
import { stableHash } from "./hash.ts";
import { functionsToBorrow, usedBy } from "./lending.ts";
import { baseOf, type Split, UnitPlan } from "./plan.ts";
import { printUnit } from "./print-unit.ts";
import { identityOf, needsSharedName, sharedNames } from "./shared-names.ts";
import { copyUnit } from "./unit.ts";

/** Options of {@link splitModule}. */
export interface SplitOptions {
  /** About how many instructions a unit should have. The default is 16,384. */
  readonly unitSize?: number;
  /**
   * A string that is unique to this module within the program, to keep internal symbol names from colliding. The
   * default comes from the module's name and one of the symbols that it exports.
   */
  readonly id?: string;
  /**
   * Gives each unit `available_externally` copies of the small functions that it calls in other units, so that LLVM can
   * inline them. Set it for units that will be optimised.
   */
  readonly forInlining?: boolean;
}

/** A part of a module that can be compiled by itself. */
export interface ModuleUnit {
  /** About how many instructions it has. */
  readonly size: number;
  /** The functions that it defines, as they are in the module that was split. */
  readonly functions: readonly IRFunction[];
  /** Copies the unit into a new module. The module that was split must not have been edited since. */
  toModule(): Module;
  /**
   * @internal Prints what `toModule()` would, though in another order, and several times faster. The module must hold
   * nothing that version `llvm` lacks, and the sink must not keep the bytes.
   */
  print(sink: ByteSink, llvm: number): void;
  /** @internal A number that most edits change, and bytes that differ whenever the text would. Some units have none. */
  readonly summary?: { readonly checksum: number; fingerprint(sink: ByteSink): void };
}

const DEFAULT_UNIT_SIZE = 16_384;
/** Cuts that are at least this far apart, as a part of the wanted size, give units of that size on average. */
const LEAST_SHARE = 0.75;

/** A unit while it is being planned. */
interface Draft {
  groups: Group[];
  readonly borrowed: ReadonlySet<GlobalValue>;
  /** What the borrowed functions refer to, and they themselves. */
  readonly alsoUsed: ReadonlySet<GlobalValue>;
}

/** What a unit refers to. A global may be listed more than once. */
function usedIn({ groups, alsoUsed }: Draft): GlobalValue[] {
  const used: GlobalValue[] = [];
  for (const { references } of groups) for (const global of references) used.push(global);
  return used.concat([...alsoUsed]);
}

function homesOf(drafts: readonly Draft[]): Map<Group | undefined, Draft> {
  const homes = new Map<Group | undefined, Draft>();
  for (const draft of drafts) for (const group of draft.groups) homes.set(group, draft);
  return homes;
}

/** The definitions that a unit other than their own may refer to. */
function findShared(drafts: readonly Draft[], { groupOf }: Grouping, homes = homesOf(drafts)): Set<GlobalValue> {
  const shared = new Set<GlobalValue>();
  for (const draft of drafts) {
    const isElsewhere = (used: GlobalValue) => (homes.get(groupOf.get(used)) ?? draft) !== draft;
    for (const used of usedIn(draft).filter(isElsewhere)) shared.add(used);
  }
  // Metadata is not searched, so what it mentions counts as used everywhere.
  for (const member of groupOf.keys()) if (member.metadataUsers !== null) shared.add(member);
  return shared;
}

/** Moves shared variables to a unit of their own. ThinLTO imports them, and so would tie their users to all near them. */
function separateSharedData(drafts: Draft[], grouping: Grouping): void {
  const { groupOf, root } = grouping;
  const moved = new Set<Group>();
  const reached = findShared(drafts, grouping);
  // The set grows as it is read.
  for (const global of reached) {
    const group = groupOf.get(global);
    if (group === undefined || group === root || hasCode(group) || moved.has(group)) continue;
    moved.add(group);
    for (const used of group.references) reached.add(used);
  }
  if (moved.size === 0) return;
  for (const draft of drafts) draft.groups = draft.groups.filter((group) => !moved.has(group));
  drafts.push({ groups: [...moved], borrowed: new Set(), alsoUsed: new Set() });
}

/** The globals in the unit's part of `llvm.used` and `llvm.compiler.used`. */
function listedIn(plan: UnitPlan): GlobalValue[] {
  return USED_LISTS.flatMap((name) => plan.entriesOf(name).map(baseOf)).filter((entry) => entry instanceof GlobalValue);
}

/** A number that most edits of these definitions change. */
function checksumOf(definitions: readonly GlobalValue[], { references }: Grouping): number {
  const start = stableHash(definitions.findLast(({ kind }) => kind === "function")?.name ?? "");
  return definitions.reduce((sum, global) => mixHash(sum, references.get(global)?.checksum ?? 0), start);
}

/** A global that was added after the split would be in no unit. */
function checkSameGlobals({ globals }: IRModule, planned: readonly GlobalValue[]): void {
  if (areSameItems(globals, planned)) return;
  throw new UsageError("toModule: the module has gained or lost globals since it was split. Split it again.");
}

function printWhole(module: IRModule, sink: ByteSink, llvm: number): void {
  const text = new ModulePrinter(module, sink);
  text.printer.llvm = llvm;
  text.printWhole();
}

/**
 * Divides a module into units that compile independently, and link into the same program as the whole module. The same
 * module always gives the same units, and an edit changes few of them. The module is only read.
 * @example const texts = splitModule(module, { unitSize: 10_000 }).map((unit) => unit.toModule().toString());
 */
export function splitModule(module: IRModule, options: SplitOptions = {}): ModuleUnit[] {
  if (!(module instanceof IRModule)) {
    throw new UsageError(`splitModule takes a module, not ${describeArgument(module)}.`);
  }
  checkOptions("splitModule", options, ["unitSize", "id", "forInlining"]);
  const { unitSize = DEFAULT_UNIT_SIZE, id, forInlining = false } = options;
  if (typeof unitSize !== "number" || !(unitSize >= 1)) {
    throw new UsageError(`The option "unitSize" takes a number of instructions, 1 or more, not ${String(unitSize)}.`);
  }
  if (id !== undefined && typeof id !== "string") throw new UsageError('The option "id" takes a string.');

  const grouping = groupDefinitions(module);
  const units = cutIntoUnits(module, grouping, unitSize * LEAST_SHARE);
  if (units.length === 1) {
    const functions = module.functions.filter((func) => !func.isDeclaration);
    const print = (sink: ByteSink, llvm: number) => printWhole(module, sink, llvm);
    return [{ size: sizeOf(units[0]), functions, toModule: () => cloneModule(module), print }];
  }

  const drafts = units.map((groups): Draft => {
    const borrowed = forInlining ? functionsToBorrow(groups, grouping) : new Set<GlobalValue>();
    return { groups, borrowed, alsoUsed: usedBy(borrowed, grouping) };
  });
  if (forInlining) separateSharedData(drafts, grouping);
  const definitions = [...grouping.groupOf.keys()];
  const homes = homesOf(drafts);
  const members = new Map(drafts.map((draft): [Draft, GlobalValue[]] => [draft, []]));
  for (const global of definitions) members.get(homes.get(grouping.groupOf.get(global)) as Draft)?.push(global);

  const shared = findShared(drafts, grouping, homes);
  const renamed = definitions.filter((each) => shared.has(each) && needsSharedName(each) && !grouping.pinned.has(each));
  const split: Split = {
    module,
    repeated: grouping.repeated,
    pinned: grouping.pinned,
    inAssembly: grouping.inAssembly,
    shared,
    names: sharedNames(module, renamed, id ?? identityOf(module)),
    described: describedVariables(module.variables),
  };
  // Metadata is not searched, so what it mentions is declared in every unit.
  const { globals } = module;
  const inMetadata = globals.filter(({ metadataUsers }) => metadataUsers !== null);
  return drafts.map((draft, index): ModuleUnit => {
    const plan = new UnitPlan(split, members.get(draft) ?? [], draft.borrowed, index === 0);
    const used = usedIn(draft).concat(listedIn(plan), inMetadata);
    const copied = new Set(used.filter((global) => split.repeated.has(global) || draft.borrowed.has(global)));
    // Only a copy follows what a repeated function needs, and leaves out of metadata what the unit cannot name.
    const needsCopy = [...inMetadata, ...listedIn(plan)].some(
      (global) => split.repeated.has(global) || !(plan.hasWhole(global) || plan.isReachable(global)),
    );
    const unit = {
      size: sizeOf(draft.groups),
      functions: [...plan.members, ...copied].filter((each) => each instanceof IRFunction),
      toModule() {
        checkSameGlobals(module, globals);
        return copyUnit(plan);
      },
    };
    if (needsCopy) return { ...unit, print: (sink, llvm) => printWhole(copyUnit(plan), sink, llvm) };
    const mentioned = lazy(() => [...new Set([...plan.members, ...used])].filter((global) => module.owns(global)));
    const print = (sink: ByteSink, llvm: number) => printUnit(plan, mentioned(), sink, llvm);
    // With debug info a summary saves little, since most edits move the lines of all later units.
    if (module.namedMetadata.has("llvm.dbg.cu")) return { ...unit, print };
    const checksum = checksumOf([...plan.members, ...draft.borrowed], grouping);
    return { ...unit, print, summary: { checksum, fingerprint: (sink) => writeFingerprint(plan, mentioned(), sink) } };
  });
}

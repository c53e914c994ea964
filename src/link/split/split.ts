import type { Module } from "../../build/module.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { IRModule } from "../../ir/module.ts";
import type { ByteSink } from "../../support/byte-writer.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { ModulePrinter } from "../../text/print/module.ts";
import { cloneModule } from "../clone.ts";
import { describedVariables } from "./compile-units.ts";
import { cutIntoUnits, sizeOf } from "./cuts.ts";
import { type Group, groupDefinitions, USED_LISTS } from "./groups.ts";
import { baseOf, type Split, UnitPlan } from "./plan.ts";
import { printUnit } from "./print-unit.ts";
import { identityOf, needsSharedName, sharedNames } from "./shared-names.ts";
import { copyUnit } from "./unit.ts";

/** Options of {@link splitModule}. */
export interface SplitOptions {
  /** About how many instructions a unit should have. The default is 16,384. */
  readonly unitSize?: number;
  /**
   * Any text that differs between the modules of one program. It keeps their internal symbols apart. The default comes
   * from the module's name and one of the symbols that it exports.
   */
  readonly id?: string;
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
}

const DEFAULT_UNIT_SIZE = 16_384;
/** Cuts that are at least this far apart, as a part of the wanted size, give units of that size on average. */
const LEAST_SHARE = 0.75;

/** The definitions that a unit other than their own may refer to. */
function findShared(unitOf: ReadonlyMap<GlobalValue, number>, units: readonly Group[][]): Set<GlobalValue> {
  const shared = new Set<GlobalValue>();
  for (const [index, groups] of units.entries()) {
    for (const { members, references } of groups) {
      for (const used of references) if ((unitOf.get(used) ?? index) !== index) shared.add(used);
      // Metadata is not searched, so what it mentions counts as used everywhere.
      for (const member of members) if (member.metadataUsers !== null) shared.add(member);
    }
  }
  return shared;
}

function repeatedIn(groups: readonly Group[], repeated: ReadonlySet<GlobalValue>): Set<GlobalValue> {
  if (repeated.size === 0) return new Set();
  return new Set(groups.flatMap(({ references }) => [...references].filter((used) => repeated.has(used))));
}

/** The globals in the unit's part of `llvm.used` and `llvm.compiler.used`. */
function listedIn(plan: UnitPlan): GlobalValue[] {
  return USED_LISTS.flatMap((name) => plan.entriesOf(name).map(baseOf)).filter((entry) => entry instanceof GlobalValue);
}

function printWhole(module: IRModule, sink: ByteSink, llvm: number): void {
  const text = new ModulePrinter(module, sink);
  text.printer.llvm = llvm;
  text.printWhole();
}

/**
 * Divides a module into units that compile independently, and link into the program that the whole module gives. The
 * same module always gives the same units, and an edit changes few of them. The module is only read.
 * @example const texts = splitModule(module, { unitSize: 10_000 }).map((unit) => unit.toModule().toString());
 */
export function splitModule(module: IRModule, options: SplitOptions = {}): ModuleUnit[] {
  if (!(module instanceof IRModule)) {
    throw new UsageError(`splitModule takes a module, not ${describeArgument(module)}.`);
  }
  checkOptions("splitModule", options, ["unitSize", "id"]);
  const { unitSize = DEFAULT_UNIT_SIZE, id } = options;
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

  const unitOf = new Map<GlobalValue, number>();
  for (const [index, groups] of units.entries()) {
    for (const { members } of groups) for (const member of members) unitOf.set(member, index);
  }
  const definitions = [...grouping.groupOf.keys()];
  const members = units.map((): GlobalValue[] => []);
  for (const global of definitions) members[unitOf.get(global) as number].push(global);

  const shared = findShared(unitOf, units);
  const renamed = definitions.filter((each) => shared.has(each) && needsSharedName(each) && !grouping.pinned.has(each));
  const split: Split = {
    module,
    repeated: grouping.repeated,
    pinned: grouping.pinned,
    shared,
    names: sharedNames(module, renamed, id ?? identityOf(module)),
    described: describedVariables(module.variables),
  };
  // Metadata is not searched, so what it mentions is declared in every unit.
  const inMetadata = module.globals.filter(({ metadataUsers }) => metadataUsers !== null);
  return units.map((groups, index) => {
    const plan = new UnitPlan(split, members[index], index === 0);
    const used = () => [...groups.flatMap(({ references }) => [...references]), ...listedIn(plan), ...inMetadata];
    // Only a copy follows what a repeated function needs, and leaves out of metadata what the unit cannot name.
    const needsCopy = [...inMetadata, ...listedIn(plan)].some(
      (global) => split.repeated.has(global) || !(plan.hasWhole(global) || plan.isReachable(global)),
    );
    return {
      size: sizeOf(groups),
      functions: [...plan.members, ...repeatedIn(groups, split.repeated)].filter((each) => each instanceof IRFunction),
      toModule: () => copyUnit(plan),
      print: (sink, llvm) => (needsCopy ? printWhole(copyUnit(plan), sink, llvm) : printUnit(plan, used(), sink, llvm)),
    };
  });
}

// Determines which definitions have to be in one object file.

import { IRFunction } from "../../ir/function.ts";
import { GlobalObject, type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { VERBATIM } from "../../ir/verbatim.ts";
import { References } from "./references.ts";

/** Each unit gets the part of these lists that names its own definitions. */
export const USED_LISTS = ["llvm.used", "llvm.compiler.used"];
/** The local symbols at which the back end starts these tables. */
const TABLE_SYMBOLS = ["__LLVM_StackMaps", "__LLVM_FaultMaps"];
const STACK_MAP_INTRINSIC = /^llvm\.experimental\.(stackmap|patchpoint)/;

/** Definitions that cannot be separated. */
export interface Group {
  readonly members: GlobalValue[];
  /** What they refer to, directly or through repeated functions. A global may be listed more than once. */
  readonly references: GlobalValue[];
  size: number;
}

export interface Grouping {
  /** What belongs to the module as a whole, such as its assembly and constructors. It goes in the first unit. */
  readonly root: Group;
  /** The group of each definition that is not repeated, in the module's order. */
  readonly groupOf: ReadonlyMap<GlobalValue, Group>;
  /** What each definition refers to. */
  readonly references: ReadonlyMap<GlobalValue, References>;
  /** Definitions that are there to be inlined. Every unit that uses one gets a copy. */
  readonly repeated: ReadonlySet<GlobalValue>;
  /** Symbols that can be neither renamed nor reached from another object file. Their users are in their group. */
  readonly pinned: ReadonlySet<GlobalValue>;
  /** The globals that assembly may name. LTO cannot see such a use, and so has to be told. */
  readonly inAssembly: ReadonlySet<GlobalValue>;
}

/** What is known of the definitions before they are grouped. */
type Survey = Pick<Grouping, "references" | "repeated" | "pinned">;

/** Stands for the module's own group in a partition. */
const ROOT = "root";
type Key = GlobalValue | typeof ROOT;

/** Disjoint sets, by union and find. */
class Partition {
  private readonly parents = new Map<Key, Key>();

  find(key: Key): Key {
    let leader: Key = key;
    for (let parent = this.parents.get(leader); parent; parent = this.parents.get(leader)) leader = parent;
    for (let member: Key = key; member !== leader; ) {
      const parent = this.parents.get(member) as Key;
      this.parents.set(member, leader);
      member = parent;
    }
    return leader;
  }

  join(first: Key, second: Key): void {
    const [kept, merged] = [this.find(first), this.find(second)];
    if (kept !== merged) this.parents.set(merged, kept);
  }
}

const comdatOf = (global: GlobalValue) => (global instanceof GlobalObject ? global.comdat : undefined);

function findRepeated(references: ReadonlyMap<GlobalValue, References>): Set<GlobalValue> {
  const definitions = [...references.keys()];
  const repeated = new Set(definitions.filter(({ linkage }) => linkage === "available_externally"));
  // Such a function may compile only once it is inlined, as when it passes an argument to assembly as an immediate.
  const inlined = definitions.filter(
    (global) =>
      global instanceof IRFunction &&
      (global.isLocal || global.linkage === "linkonce_odr") &&
      global.attributes.function.has("alwaysinline"),
  );
  if (inlined.length === 0) return repeated;

  const addressed = new Set([...references.values()].flatMap((found) => found.addressed));
  const comdatSizes = new Map<object | undefined, number>();
  for (const comdat of definitions.map(comdatOf)) comdatSizes.set(comdat, (comdatSizes.get(comdat) ?? 0) + 1);
  for (const global of inlined) {
    const comdat = comdatOf(global);
    if (!addressed.has(global) && (comdat === undefined || comdatSizes.get(comdat) === 1)) repeated.add(global);
  }
  return repeated;
}

/** Whether the order of a definition among its kind, or their being in one table, is visible to the program. */
function belongsToRoot(
  global: GlobalValue,
  { globals, assembly }: References,
  stackMaps: readonly GlobalValue[],
): boolean {
  // One piece of assembly may use the labels and macros of another.
  if (global.linkage === "appending" || assembly.length > 0) return true;
  if (global instanceof GlobalVariable) return global.section !== undefined && global.comdat === undefined;
  // Each object file gets a stack map of its own, and a collector reads only one.
  if (global instanceof IRFunction && global.gc !== undefined && global.gc !== "shadow-stack") return true;
  return stackMaps.some((intrinsic) => globals.has(intrinsic));
}

/** The globals that assembly may define or refer to by name. */
function namedInAssembly(module: IRModule, references: Iterable<References>): GlobalValue[] {
  const texts = new Set([module.assembly]);
  for (const { assembly } of references) if (assembly.length > 0) for (const text of assembly) texts.add(text);
  const words = new Set([...texts].flatMap((text) => text.match(/[A-Za-z_.][\w.$]*/g) ?? []));
  // Some systems put a prefix before a symbol's name.
  const names = [...words].flatMap((word) => [word, word.replace(/^(_|\.L|L_)/, ""), VERBATIM + word]);
  return names.flatMap((name) => module.getGlobal(name) ?? []);
}

export function weakAliasesOf(module: IRModule): GlobalValue[] {
  return module.aliases.filter(({ linkage }) => /^(weak|linkonce)/.test(linkage));
}

/** The symbols that only one object file can use. A module with no target may end up in any format. */
function tiedToOneObject(module: IRModule): GlobalValue[] {
  const format = module.target?.objectFormat;
  const tables = TABLE_SYMBOLS.flatMap((name) => module.getGlobal(name) ?? []);
  if (format === "elf") return tables;
  // Outside ELF, LLVM does not always export a weak alias.
  const weakAliases = weakAliasesOf(module);
  // In COFF each user gives an `extern_weak` symbol a default, and lld-link takes two for a duplicate definition.
  const mayBeCoff = format === undefined || format === "coff";
  const optional = mayBeCoff ? module.globals.filter(({ linkage }) => linkage === "extern_weak") : [];
  return [...tables, ...weakAliases, ...optional];
}

/** The subprogram in whose body a `static` variable is declared. A debugger looks for it in that compile unit. */
function enclosingSubprogram(variable: GlobalValue): MetadataField {
  let scope: MetadataField = variable.kind === "variable" ? (variable.getMetadata("dbg")?.get("var") ?? null) : null;
  while (scope instanceof MetadataNode && /^DI(GlobalVariable|LexicalBlock)/.test(scope.kind))
    scope = scope.get("scope");
  return scope;
}

/**
 * The functions and keys of `llvm.global_ctors` and `llvm.global_dtors`. LLVM drops an entry whose key is only declared,
 * and AddressSanitizer crashes on a constructor that is.
 */
function structorsIn(list: GlobalValue, { globals }: References): GlobalValue[] {
  return /^llvm\.global_[cd]tors$/.test(list.name) ? [...globals] : [];
}

/** A definition and the repeated ones that come with it. */
function partsOf(global: GlobalValue, { references, repeated }: Survey): GlobalValue[] {
  if (repeated.size === 0) return [global];
  const parts = new Set([global]);
  for (const part of parts) {
    for (const used of (references.get(part) as References).globals) if (repeated.has(used)) parts.add(used);
  }
  return [...parts];
}

/** Joins the members of each comdat, and pins those that are local. */
function joinComdats(definitions: readonly GlobalValue[], partition: Partition, pinned: Set<GlobalValue>): void {
  const firstInComdat = new Map<object, GlobalValue>();
  for (const global of definitions.filter(comdatOf)) {
    const comdat = comdatOf(global) as object;
    if (!firstInComdat.has(comdat)) firstInComdat.set(comdat, global);
    partition.join(firstInComdat.get(comdat) as GlobalValue, global);
    // The linker may take this comdat from another object file, where a new name for its member would not exist.
    if (global.isLocal) pinned.add(global);
  }
}

/** Joins each definition with what its metadata ties it to. */
function joinByMetadata(definitions: readonly GlobalValue[], partition: Partition, { references }: Survey): void {
  const described = definitions.filter(({ attachments }) => attachments.length > 0);
  let bySubprogram: Map<MetadataField | undefined, GlobalValue> | undefined;
  for (const global of described) {
    const subprogram = enclosingSubprogram(global);
    if (subprogram !== null) {
      bySubprogram ??= new Map(described.map((each) => [each.getMetadata("dbg"), each]));
      const owner = bySubprogram.get(subprogram);
      if (owner !== undefined) partition.join(owner, global);
    }
    const associated = global.getMetadata("associated")?.fields[0];
    if (associated instanceof ValueMetadata && references.has(associated.value as GlobalValue)) {
      partition.join(associated.value as GlobalValue, global);
    }
  }
}

/** Joins each definition with what it cannot refer to from another object file. */
function joinByUse(module: IRModule, definitions: readonly GlobalValue[], partition: Partition, survey: Survey): void {
  const { references, pinned } = survey;
  const stackMaps = module.functions.filter(({ name }) => STACK_MAP_INTRINSIC.test(name));
  const joinPart = (global: GlobalValue, part: GlobalValue): void => {
    const found = references.get(part) as References;
    if (belongsToRoot(part, found, stackMaps)) partition.join(ROOT, global);
    if (pinned.size > 0) for (const used of found.globals) if (pinned.has(used)) partition.join(used, global);
    if (found.tied.length === 0 && part.linkage !== "appending") return;
    for (const used of [...found.tied, ...structorsIn(part, found)]) {
      if (!used.isDeclaration) partition.join(used, global);
    }
  };
  for (const global of definitions) for (const part of partsOf(global, survey)) joinPart(global, part);
}

export function groupDefinitions(module: IRModule): Grouping {
  const references = new Map<GlobalValue, References>();
  for (const global of module.globals) if (!global.isDeclaration) references.set(global, new References(global));
  const repeated = findRepeated(references);
  const inAssembly = new Set(namedInAssembly(module, references.values()));
  const unshared = [...inAssembly].filter((each) => each.isLocal || each.isDeclaration);
  const pinned = new Set([...unshared, ...tiedToOneObject(module)]);
  const survey = { references, repeated, pinned };
  const definitions = [...references.keys()].filter((each) => !repeated.has(each) && !USED_LISTS.includes(each.name));

  const partition = new Partition();
  for (const global of pinned) partition.join(ROOT, global);
  joinComdats(definitions, partition, pinned);
  joinByUse(module, definitions, partition, survey);
  joinByMetadata(definitions, partition, survey);

  const groups = new Map<Key, Group>();
  const groupFor = (key: Key): Group => {
    const leader = partition.find(key);
    const group = groups.get(leader) ?? { members: [], references: [], size: 0 };
    groups.set(leader, group);
    return group;
  };
  const groupOf = new Map<GlobalValue, Group>();
  for (const global of definitions) {
    const group = groupFor(global);
    groupOf.set(global, group);
    group.members.push(global);
    for (const part of partsOf(global, survey)) {
      const { size, globals } = references.get(part) as References;
      group.size += size;
      for (const used of globals) group.references.push(used);
    }
  }
  return { root: groupFor(ROOT), groupOf, inAssembly, ...survey };
}

import { type SourcePosition, UsageError } from "../support/errors.ts";
import { checkChoice } from "../support/options.ts";
import { markClass } from "../support/package-copy.ts";
import { findTarget, type Target } from "../target/target.ts";
import { checkName, refuseArgument } from "./arguments.ts";
import { ConstantInt } from "./constants.ts";
import { DataLayout } from "./data-layout.ts";
import type { IRFunction } from "./function.ts";
import {
  COMDAT_SELECTIONS,
  type Comdat,
  type ComdatSelection,
  type GlobalAlias,
  type GlobalIFunc,
  type GlobalValue,
  type GlobalVariable,
} from "./globals.ts";
import { type Metadata, MetadataNode, metadataTuple, ValueMetadata } from "./metadata.ts";
import { ProvisionalLayout } from "./provisional-layout.ts";
import { spellName } from "./spelling.ts";
import { i32, type StructType } from "./types.ts";
import { noteGlobal, type UseIndex } from "./uses.ts";
import type { Constant } from "./value.ts";
import { writable } from "./writable.ts";

/** In the order of LLVM's numbers, which start at 1. */
export const FLAG_BEHAVIORS = [
  "error",
  "warning",
  "require",
  "override",
  "append",
  "appendUnique",
  "max",
  "min",
] as const;
/** What linking does when two modules give a module flag different values. */
export type FlagBehavior = (typeof FLAG_BEHAVIORS)[number];

/** @internal */
export const FLAGS = "llvm.module.flags";

/**
 * The contents of a module. The subclass `Module` adds the methods that build and print it; every module is a `Module`.
 */
export class IRModule {
  static {
    markClass(IRModule, "a module");
  }

  /** Its name, which is printed as a comment. */
  name: string;
  /** The file that it was compiled from. */
  sourceFilename: string | undefined = undefined;
  /** Assembly code outside any function. Each line ends in a newline. */
  assembly = "";
  /** @internal Stretches of `assembly`, in order, that are for a CPU or features of their own. From LLVM 23. */
  assemblyTargets: readonly { readonly text: string; readonly properties: ReadonlyMap<string, string> }[] = [];
  /** Its named metadata, such as `llvm.ident`. */
  readonly namedMetadata = new Map<string, MetadataNode[]>();
  /** Its comdats, by name. */
  readonly comdats = new Map<string, Comdat>();
  /** Named structs that are printed even if nothing uses them, such as those of the file that it was read from. */
  readonly structTypes: StructType[] = [];
  /** @internal Null until first needed: see uses.ts. */
  globalUses: UseIndex | null = null;
  /** @internal The target with its CPU and features, which the triple does not tell. */
  chosenTarget: Target | undefined = undefined;
  /** @internal Where its parts stand in the text that it was parsed from, if that was recorded. */
  positions: { positionOf(part: object): SourcePosition | undefined } | undefined = undefined;

  /**
   * @internal The layout for the library's own checks and default alignments, which hold under any target. Unlike
   * `dataLayout`, it does not note what it is asked.
   */
  workingLayout = new DataLayout();

  /** @internal The layouts that have answered for this module, or for one copied or linked into it, unvouched. */
  readonly provisionalLayouts: ProvisionalLayout[] = [];

  private currentTriple = "";
  private isLayoutStated = false;
  /** What `dataLayout` gives, once it has been asked for. */
  private reportedLayout: DataLayout | undefined = undefined;
  private readonly symbols = new Map<string, GlobalValue>();
  private readonly members: Record<GlobalValue["kind"], Set<GlobalValue>> = {
    variable: new Set(),
    alias: new Set(),
    ifunc: new Set(),
    function: new Set(),
  };
  private readonly lastSuffixes = new Map<string, number>();

  /** @internal */
  constructor(name: string) {
    this.name = name;
  }

  /**
   * Its target triple, or "" for none. Setting it also updates `dataLayout`, unless the module has an explicit layout
   * that differs from the old triple's.
   */
  get triple(): string {
    return this.currentTriple;
  }

  set triple(triple: string) {
    if (typeof triple !== "string") refuseArgument("triple", "a string", triple);
    const followsTriple = !this.isLayoutStated || String(this.workingLayout) === this.target?.dataLayout;
    this.currentTriple = triple;
    this.reportedLayout = undefined;
    if (followsTriple) this.implyLayout();
  }

  /**
   * Its data layout, which defaults to the one that the triple implies. With no target, queries return the values of a
   * typical 64-bit machine, and compiling the module throws if any of those values is wrong for the actual target.
   */
  get dataLayout(): DataLayout {
    if (this.reportedLayout !== undefined) return this.reportedLayout;
    const text = String(this.workingLayout);
    if (text === this.target?.dataLayout) this.reportedLayout = this.workingLayout;
    else {
      const provisional = new ProvisionalLayout(text);
      this.provisionalLayouts.push(provisional);
      this.reportedLayout = provisional;
    }
    return this.reportedLayout;
  }

  set dataLayout(layout: DataLayout) {
    if (!(layout instanceof DataLayout)) refuseArgument("dataLayout", "a DataLayout", layout);
    this.isLayoutStated = String(layout) !== "";
    this.reportedLayout = undefined;
    if (!this.isLayoutStated) this.implyLayout();
    else this.workingLayout = layout instanceof ProvisionalLayout ? layout.source : layout;
  }

  /** @internal The layout string that its text has, which is "" while the triple only implies one. */
  get statedLayout(): string {
    return this.isLayoutStated ? String(this.workingLayout) : "";
  }

  /** @internal Makes this module's target and layout those of one that it is a copy of. */
  copyTargetOf(original: IRModule): void {
    this.chosenTarget = original.chosenTarget;
    this.currentTriple = original.currentTriple;
    this.workingLayout = original.workingLayout;
    this.isLayoutStated = original.isLayoutStated;
    this.reportedLayout = undefined;
    this.inheritAnswersOf(original);
  }

  /** @internal Takes on what another module's layout has answered, as when its code is linked into this one. */
  inheritAnswersOf(other: IRModule): void {
    for (const layout of other.provisionalLayouts) {
      if (!this.provisionalLayouts.includes(layout)) this.provisionalLayouts.push(layout);
    }
  }

  private implyLayout(): void {
    const text = this.target?.dataLayout ?? "";
    if (text !== String(this.workingLayout)) this.workingLayout = new DataLayout(text);
    this.isLayoutStated &&= text !== "";
  }

  /** Its target, if LLVM has a back end for its triple. */
  get target(): Target | undefined {
    if (this.triple === "") return undefined;
    if (this.chosenTarget?.triple === this.triple) return this.chosenTarget;
    const target = findTarget(this.triple);
    // On RISC-V and LoongArch, a flag and not the triple says how floats are passed.
    const abi = target?.moduleFlags.length ? this.getFlag("target-abi") : undefined;
    return typeof abi === "string" ? target?.withAbiName(abi) : target;
  }

  /** A copy of the list of its functions, declarations included. */
  get functions(): IRFunction[] {
    return [...this.members.function] as IRFunction[];
  }

  /** A copy of the list of its global variables. */
  get variables(): GlobalVariable[] {
    return [...this.members.variable] as GlobalVariable[];
  }

  /** A copy of the list of its aliases. */
  get aliases(): GlobalAlias[] {
    return [...this.members.alias] as GlobalAlias[];
  }

  /** A copy of the list of its ifuncs. */
  get ifuncs(): GlobalIFunc[] {
    return [...this.members.ifunc] as GlobalIFunc[];
  }

  /** Its variables, aliases, ifuncs and functions, in that order. */
  get globals(): GlobalValue[] {
    return (this.variables as GlobalValue[]).concat(this.aliases, this.ifuncs, this.functions);
  }

  /** Looks up a global of any kind by name. */
  getGlobal(name: string): GlobalValue | undefined {
    return this.symbols.get(name);
  }

  /** Looks up a function by name. */
  getFunction(name: string): IRFunction | undefined {
    const global = this.symbols.get(name);
    return global?.kind === "function" ? (global as IRFunction) : undefined;
  }

  /** Looks up a global variable by name. */
  getVariable(name: string): GlobalVariable | undefined {
    const global = this.symbols.get(name);
    return global?.kind === "variable" ? (global as GlobalVariable) : undefined;
  }

  /** `name` if no global has it, or else `name` with a suffix such as `.1`. */
  uniqueName(name: string): string {
    if (!this.symbols.has(name)) return name;
    let suffix = this.lastSuffixes.get(name) ?? 1;
    while (this.symbols.has(`${name}.${suffix}`)) suffix++;
    this.lastSuffixes.set(name, suffix);
    return `${name}.${suffix}`;
  }

  /** Returns the comdat with this name, and creates it if there is none. */
  comdat(name: string, selection?: ComdatSelection): Comdat {
    checkName("A comdat's name", name);
    const comdat = this.comdats.get(name) ?? { name, selection: "any" };
    if (selection !== undefined) comdat.selection = checkChoice("comdat selection", selection, COMDAT_SELECTIONS);
    this.comdats.set(name, comdat);
    return comdat;
  }

  /** Adds a node to named metadata. */
  addNamedMetadata(name: string, node: MetadataNode): void {
    if (typeof name !== "string" || name === "") refuseArgument("addNamedMetadata", "a name", name);
    if (!(node instanceof MetadataNode)) refuseArgument("addNamedMetadata", "a node, as from metadataTuple", node);
    const nodes = this.namedMetadata.get(name);
    if (nodes === undefined) this.namedMetadata.set(name, [node]);
    else nodes.push(node);
  }

  /** The value of a module flag; a plain integer is given as a number. */
  getFlag(key: string): Metadata | number | undefined {
    const value = this.namedMetadata.get(FLAGS)?.find((flag) => flag.fields[1] === key)?.fields[2];
    const constant = value instanceof ValueMetadata ? value.value : undefined;
    if (constant instanceof ConstantInt && typeof constant.raw === "number") return constant.raw;
    return (value ?? undefined) as Metadata | undefined;
  }

  /** Sets a module flag, replacing any with the same key. A number becomes an `i32`. */
  setFlag(key: string, value: Metadata | Constant | number, behavior: FlagBehavior = "error"): void {
    const code = FLAG_BEHAVIORS.indexOf(checkChoice("flag behaviour", behavior, FLAG_BEHAVIORS)) + 1;
    const node = metadataTuple([i32.const(code), key, typeof value === "number" ? i32.const(value) : value]);
    const flags = this.namedMetadata.get(FLAGS) ?? [];
    const index = flags.findIndex((flag) => flag.fields[1] === key);
    if (index < 0) this.addNamedMetadata(FLAGS, node);
    else flags[index] = node;
  }

  /** @internal Adds a global at the end of its list; one of this module moves there. Its name must be free. */
  adopt<T extends GlobalValue>(global: T): T {
    const members = this.members[global.kind];
    if (!members.delete(global) && global.symbol !== "") this.claim(global, global.symbol);
    writable(global).module = this;
    global.isListed = true;
    members.add(global);
    if (this.globalUses !== null) noteGlobal(global);
    return global;
  }

  /** @internal Takes a global out of the lists, whatever still uses it. */
  disown(global: GlobalValue): void {
    if (!this.members[global.kind].delete(global)) return;
    this.symbols.delete(global.symbol);
    if (global.module === this) global.isListed = false;
  }

  /** @internal */
  owns(global: GlobalValue): boolean {
    return global.module === this && global.isListed;
  }

  /** @internal */
  rename(global: GlobalValue, name: string): void {
    if (name === global.symbol) return;
    if (this.owns(global)) {
      if (name !== "") this.claim(global, name);
      this.symbols.delete(global.symbol);
    }
    global.symbol = name;
  }

  private claim(global: GlobalValue, name: string): void {
    checkName("A global's name", name);
    const holder = this.symbols.get(name);
    if (holder !== undefined) {
      throw new UsageError(
        `The module already has a ${holder.kind} named @${spellName(name)}. uniqueName gives a free name.`,
      );
    }
    this.symbols.set(name, global);
  }
}

import { elementsOf } from "../ir/appending.ts";
import { arrayType } from "../ir/compound-types.ts";
import { ConstantExpression } from "../ir/constant-expression.ts";
import { ConstantAggregate, constantElement } from "../ir/constants.ts";
import { Copier } from "../ir/copier.ts";
import { IRFunction } from "../ir/function.ts";
import { GlobalObject, GlobalValue, GlobalVariable, type UnnamedAddr, type Visibility } from "../ir/globals.ts";
import { FLAGS, type IRModule } from "../ir/module.ts";
import type { ArrayType, Type } from "../ir/types.ts";
import { hasUses, replaceAllUses } from "../ir/uses.ts";
import type { Constant, Value } from "../ir/value.ts";
import type { Sides } from "./errors.ts";
import { mergeFlags } from "./flags.ts";
import type { Plan } from "./plan.ts";
import { counterpartOf, isLinkOnce, isUndefined } from "./resolve.ts";
import type { Survey } from "./survey.ts";
import { mergeTargets } from "./target.ts";
import type { TypeMap } from "./type-map.ts";

// Two globals that become one keep whichever promises less: the earlier in these lists.
const VISIBILITY_ORDER: readonly Visibility[] = ["hidden", "protected", "default"];
const UNNAMED_ORDER: readonly (UnnamedAddr | undefined)[] = [undefined, "local_unnamed_addr", "unnamed_addr"];
const STRUCTOR_LISTS = ["llvm.global_ctors", "llvm.global_dtors"];

function earlier<T>(order: readonly T[], first: T, second: T): T {
  return order.indexOf(first) <= order.indexOf(second) ? first : second;
}

/** Determines what a global keeps of both modules' views of it, whichever defines it. */
function reconcile(ours: GlobalValue, theirs: GlobalValue): Partial<GlobalVariable> {
  const reconciled: Partial<GlobalVariable> = {
    visibility: earlier(VISIBILITY_ORDER, ours.visibility, theirs.visibility),
    unnamedAddr: earlier(UNNAMED_ORDER, ours.unnamedAddr, theirs.unnamedAddr),
  };
  if (!(ours instanceof GlobalVariable && theirs instanceof GlobalVariable)) return reconciled;
  if (ours.isDeclaration && theirs.isDeclaration) reconciled.constant = ours.constant && theirs.constant;
  if (ours.linkage === "common" && theirs.linkage === "common") {
    reconciled.align = Math.max(ours.align ?? 0, theirs.align ?? 0) || undefined;
  }
  return reconciled;
}

function castTo(global: GlobalValue, type: Type): Constant {
  return global.type === type ? global : new ConstantExpression("addrspacecast", type, [global]);
}

/** Carries a plan out. What the roots refer to is brought over as it is met. */
export class Merger {
  /** The destination's globals that got their definitions from the source. */
  readonly defined: GlobalValue[] = [];
  /** The destination's globals that the source added or filled. */
  readonly placed: GlobalValue[] = [];
  private readonly sides: Sides;
  private readonly survey: Survey;
  private readonly destination: IRModule;
  private readonly plan: Plan;
  private readonly types: TypeMap;
  private readonly copier: Copier;
  private readonly counterparts = new Map<GlobalValue, GlobalValue>();
  private readonly reconciled = new Map<GlobalValue, Partial<GlobalVariable>>();
  /** The source's definitions that are to be brought over; it grows as companions are found. */
  private readonly wanted: Set<GlobalValue>;
  private readonly mapped = new Map<GlobalValue, Constant>();
  private readonly unfilled: [from: GlobalValue, to: GlobalValue][] = [];
  private readonly replacements: [old: GlobalValue, replacement: GlobalValue][] = [];
  /** For each appending array, the elements that the destination had and those that the source adds. */
  private readonly joins = new Map<GlobalValue, { kept: Value[]; added: Value[] }>();
  private readonly openedComdats = new Set<string>();
  /** Named metadata keeps nothing alive, so by the time that it is copied no more is brought over. */
  private isClosed = false;

  constructor(sides: Sides, survey: Survey, plan: Plan) {
    this.sides = sides;
    this.survey = survey;
    this.destination = sides.destination;
    this.plan = plan;
    this.wanted = new Set(plan.roots);
    this.types = survey.types;
    this.copier = new Copier(sides.destination, {
      type: (type) => this.types.map(type),
      global: (global) => this.mapped.get(global) ?? this.map(global),
    });
  }

  merge(): void {
    const { destination, source } = this.sides;
    mergeTargets(this.sides);
    this.dropDisplaced();
    for (const theirs of source.globals) {
      const ours = counterpartOf(destination, theirs);
      if (ours === undefined) continue;
      this.counterparts.set(theirs, ours);
      if (theirs.linkage === "appending" || (this.plan.onlyNeeded && !ours.isDeclaration)) continue;
      this.reconciled.set(theirs, reconcile(ours, theirs));
      Object.assign(ours, this.reconciled.get(theirs));
    }
    for (const theirs of this.wanted) {
      if (!this.mapped.has(theirs)) this.map(theirs);
      for (let next = this.unfilled.pop(); next !== undefined; next = this.unfilled.pop()) this.fill(...next);
    }
    this.isClosed = true;
    for (const [old, replacement] of this.replacements) replaceAllUses(old, castTo(replacement, old.type));
    this.mergeNamedMetadata();
    destination.assembly += source.assembly;
    destination.assemblyTargets = [...destination.assemblyTargets, ...source.assemblyTargets];
    for (const [name, { selection }] of this.plan.comdats)
      if (destination.comdats.has(name)) destination.comdat(name, selection);
  }

  /** Members of a comdat that the source wins go, or stay as declarations if something else uses them. */
  private dropDisplaced(): void {
    const { displaced } = this.plan;
    for (const global of displaced) this.empty(global);
    for (const global of displaced) {
      if (!hasUses(global)) global.erase();
      else if (global instanceof GlobalObject) Object.assign(global, { linkage: "external", comdat: undefined });
      else {
        const declaration = this.declarationLike(global, global.valueType);
        this.destination.disown(global);
        replaceAllUses(global, this.destination.adopt(declaration));
      }
    }
  }

  /** An alias cannot be a declaration, so this goes by the type. */
  private declarationLike({ name, type: { addressSpace } }: GlobalValue, type: Type): GlobalObject {
    if (type.kind === "function") return new IRFunction(this.destination, name, type, addressSpace);
    return new GlobalVariable(this.destination, name, type, addressSpace);
  }

  private empty(global: GlobalValue): void {
    if (global instanceof IRFunction) global.deleteBody();
    global.held = [];
    global.attachments = [];
  }

  /** Whether the destination ends up with the source's definition, if anything uses it. */
  private takesDefinition(theirs: GlobalValue): boolean {
    if (this.wanted.has(theirs) || theirs.isLocal) return true;
    const ours = this.counterparts.get(theirs);
    if (theirs.isDeclaration || (ours !== undefined && !isUndefined(ours))) return false;
    const comdat = this.plan.comdatOf(theirs);
    return comdat === undefined || this.plan.comdats.get(comdat.name)?.keep !== "destination" || isLinkOnce(theirs);
  }

  private map(theirs: GlobalValue): Constant | undefined {
    const ours = this.counterparts.get(theirs);
    const isDefined = !this.isClosed && this.takesDefinition(theirs);
    if (ours === undefined && (this.isClosed || !this.sides.source.owns(theirs))) return undefined;
    const target = ours !== undefined && !isDefined ? ours : this.place(theirs, ours, isDefined);
    if (target !== ours || isDefined) this.placed.push(target);
    this.mapped.set(theirs, castTo(target, theirs.type));
    return this.mapped.get(theirs);
  }

  /** Makes the destination's global for one of the source's, with its contents still to come. */
  private place(theirs: GlobalValue, ours: GlobalValue | undefined, isDefined: boolean): GlobalValue {
    const { destination, copier } = this;
    if (!isDefined && !theirs.isDeclaration) return this.declare(theirs);
    const added = theirs.linkage === "appending" && !theirs.isDeclaration ? this.addedElements(theirs) : undefined;
    const type = added ? this.joinedType(theirs, ours, added.length) : this.types.map(theirs.valueType);
    // Filling in the destination's own object keeps the handles that a compiler holds alive.
    const isReusable =
      ours?.kind === theirs.kind && ours.type === theirs.type && (ours.kind !== "function" || ours.valueType === type);
    const target = isReusable ? ours : copier.blank(theirs, theirs.name, type);
    if (added) this.joins.set(target, { kept: ours instanceof GlobalVariable ? elementsOf(ours) : [], added });
    if (ours !== undefined) this.empty(ours);
    if (ours !== undefined && !isReusable) {
      destination.disown(ours);
      this.replacements.push([ours, target]);
    }
    if (!isReusable) this.makeRoom(target, theirs.isLocal);
    target.retype(type);
    copier.copyProperties(theirs, target);
    Object.assign(target, this.reconciled.get(theirs));
    this.unfilled.push([theirs, destination.adopt(target)]);
    if (isDefined) this.noteDefinition(theirs, target);
    return target;
  }

  /** Declares what the source defines in a comdat that it lost. */
  private declare(theirs: GlobalValue): GlobalValue {
    const declaration = this.declarationLike(theirs, this.types.map(theirs.valueType));
    this.copier.copyProperties(theirs, declaration);
    Object.assign(declaration, { linkage: "external", comdat: undefined });
    this.makeRoom(declaration, false);
    return this.destination.adopt(declaration);
  }

  /** Of two globals with one name that are not one, a local one is renamed. */
  private makeRoom(newcomer: GlobalValue, isLocal: boolean): void {
    const holder = this.destination.getGlobal(newcomer.name);
    if (holder !== undefined) (isLocal ? newcomer : holder).name = this.destination.uniqueName(newcomer.name);
  }

  private noteDefinition(theirs: GlobalValue, target: GlobalValue): void {
    this.defined.push(target);
    const name = this.plan.comdatOf(theirs)?.name;
    if (name === undefined || this.openedComdats.has(name)) return;
    this.openedComdats.add(name);
    for (const companion of this.plan.companions.get(name) ?? []) this.wanted.add(companion);
  }

  /** The elements that the source adds to an array. A constructor goes with the data that it names as its key. */
  private addedElements(theirs: GlobalValue): Value[] {
    const elements = elementsOf(theirs as GlobalVariable);
    if (!STRUCTOR_LISTS.includes(theirs.name)) return elements;
    return elements.filter((element) => {
      const key = element.type.parts.length > 2 ? constantElement(element, 2) : undefined;
      return !(key instanceof GlobalValue) || this.takesDefinition(key);
    });
  }

  private joinedType(theirs: GlobalValue, ours: GlobalValue | undefined, addedCount: number): Type {
    const kept = ours === undefined || ours.isDeclaration ? undefined : (ours.valueType as ArrayType);
    const element = kept?.element ?? this.types.map((theirs.valueType as ArrayType).element);
    return arrayType(element, (kept?.length ?? 0) + addedCount);
  }

  private fill(theirs: GlobalValue, target: GlobalValue): void {
    const join = this.joins.get(target);
    if (join === undefined) {
      this.copier.copyContents(theirs, target);
      return;
    }
    const added = join.added.map((element) => this.copier.value(element));
    target.setOperand(0, new ConstantAggregate(target.valueType, join.kept.concat(added)));
  }

  private mergeNamedMetadata(): void {
    const { destination, source } = this.sides;
    const { flags } = mergeFlags(this.sides, (node) => this.copier.node(node));
    for (const [name, nodes] of source.namedMetadata) {
      if (name === FLAGS) continue;
      const merged = destination.namedMetadata.get(name) ?? [];
      const ours = this.survey.nodesOf(name);
      // Repeats within the source stay.
      const added = nodes.map((node) => this.copier.node(node)).filter((copy) => !ours.has(copy));
      for (const node of added) {
        merged.push(node);
        ours.add(node);
      }
      destination.namedMetadata.set(name, merged);
    }
    if (flags.length > 0) destination.namedMetadata.set(FLAGS, flags);
  }
}

// The functions and variables of one C file in a module. Each enters the module when it is first needed, and its
// definition waits in a queue, so that generating one function never interrupts another.
import { asmLabelName, symbolOf } from "../../abi/conventions.ts";
import { baseElement } from "../../abi/shapes.ts";
import type { Module } from "../../build/module.ts";
import { isComplete } from "../../c/constraints.ts";
import { c } from "../../c/constructors.ts";
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import type { Scope } from "../../c/parse/scope.ts";
import type { Label } from "../../c/syntax/tree.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import { declareFunction, declareVariable } from "../../interop/functions/declare.ts";
import type { Block } from "../../ir/block.ts";
import { blockAddress } from "../../ir/constant-expression.ts";
import { IRFunction } from "../../ir/function.ts";
import { type GlobalValue, GlobalVariable, type Linkage } from "../../ir/globals.ts";
import { type FunctionType, i8 } from "../../ir/types.ts";
import type { Constant } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { Data } from "./data.ts";
import type { UnitDebug } from "./debug.ts";
import { located } from "./frame.ts";
import { definedSignature, emitFunction } from "./functions.ts";
import { Shapes } from "./shapes.ts";
import {
  applyCodeAttributes,
  applyDefinitionAttributes,
  applyPromises,
  applyThreadModel,
  applyVisibility,
} from "./symbols.ts";

export type Declaration = FunctionDeclaration | VariableDeclaration;

export interface UnitOptions {
  /** Whether the file's external definitions belong in the module. Those of a header are in its library. */
  readonly isProgram: boolean;
  readonly nonCopyable: readonly CType[];
}

/** The internal symbols that C files have added. They give up their names to external ones. */
const statics = new WeakSet<GlobalValue>();

export class Unit {
  readonly module: Module;
  readonly target: Target;
  readonly scope: Scope;
  readonly nonCopyable: readonly CType[];
  readonly shapes: Shapes;
  readonly data: Data;
  debug: UnitDebug | undefined = undefined;
  /** The blocks of the labels whose address is taken. */
  readonly labelBlocks = new WeakMap<Label, Block>();

  private readonly isProgram: boolean;
  readonly globals = new Map<Declaration, GlobalValue>();
  private readonly aliasesInProgress = new Set<Declaration>();
  /** While a transaction is open: the definitions that wait, and how to undo what has been done. */
  private work: { queue: (() => void)[]; last: (() => void)[]; undo: (() => void)[] } | undefined;

  constructor(module: Module, scope: Scope, { isProgram, nonCopyable }: UnitOptions) {
    this.module = module;
    this.target = module.target as Target;
    this.scope = scope;
    this.isProgram = isProgram;
    this.nonCopyable = nonCopyable;
    this.shapes = new Shapes(module, this.target);
    this.data = new Data(this);
  }

  /** Runs `start`, and defines all that it needs. If any of that fails, none of it stays in the module. */
  transaction<T>(start: () => T): T {
    if (this.work) return start();
    const work: Unit["work"] = { queue: [], last: [], undo: [] };
    this.work = work;
    try {
      const result = start();
      for (const define of work.queue) define();
      for (const step of work.last) step();
      return result;
    } catch (error) {
      for (const undo of work.undo.reverse()) undo();
      throw error;
    } finally {
      this.work = undefined;
    }
  }

  labelAddress(label: Label): Constant {
    return blockAddress(this.labelBlocks.get(label) as Block);
  }

  /** Runs `step` at the end of the open transaction, when every definition is complete. */
  afterDefinitions(step: () => void): void {
    this.work?.last.push(step);
  }

  /** Whether a function's body is a definition that other files can call. */
  isExported(declaration: FunctionDeclaration): boolean {
    if (declaration.static || declaration.isInlineOnly(this.scope.isC89)) return false;
    return this.linkageOf(declaration) !== "linkonce_odr";
  }

  /** A function or variable, added to the module on first use. */
  global(declaration: Declaration): GlobalValue {
    const known = this.globals.get(declaration);
    if (known && this.module.owns(known)) return known;
    return this.transaction(() => {
      const global = this.locating(declaration, () => this.add(declaration));
      this.globals.set(declaration, global);
      this.work?.undo.push(() => this.globals.delete(declaration));
      return global;
    });
  }

  /** A header's mistakes are reported as `importC` reports them, at the call that met them. */
  locating<T>(declaration: Declaration, run: () => T): T {
    try {
      return run();
    } catch (error) {
      throw this.isProgram ? located(error, declaration.source, declaration.definitionOffset) : error;
    }
  }

  private later(declaration: Declaration, define: () => void): void {
    this.work?.queue.push(() => this.locating(declaration, define));
  }

  private add(declaration: Declaration): GlobalValue {
    if (declaration.error) throw declaration.error;
    const { alias, resolver } = declaration.attributes ?? {};
    if (this.isProgram && (alias ?? resolver) !== undefined) return this.addAlias(declaration);
    return declaration.kind === "function" ? this.addFunction(declaration) : this.addVariable(declaration);
  }

  private symbolOf(declaration: Declaration): string {
    if (declaration.kind === "function") return symbolOf(declaration, this.target);
    const { name, asmLabel, owner } = declaration;
    if (asmLabel !== undefined) return asmLabelName(asmLabel, this.target);
    return owner ? `${owner.name}.${name}` : name || ".literal";
  }

  /** Makes an external symbol's name free, if only some file's `static` has it. */
  private vacate(symbol: string): GlobalValue | undefined {
    const holder = this.module.getGlobal(symbol);
    if (!holder || !statics.has(holder)) return holder;
    holder.name = this.module.uniqueName(symbol);
    this.work?.undo.push(() => Object.assign(holder, { name: symbol }));
    return undefined;
  }

  /** Notes a global that has just been added to the module. */
  private added<T extends GlobalValue>(global: T): T {
    this.work?.undo.push(() => this.module.disown(global));
    return global;
  }

  /** The linkage of a function's body in this module, or nothing if the module only declares the function. */
  linkageOf(declaration: FunctionDeclaration): Linkage | undefined {
    if (!declaration.readBody) return undefined;
    if (declaration.static) return "internal";
    const { declaredAs, attributes } = declaration;
    // Microsoft's C treats `inline` as C++ does.
    const isMerged = this.target.dataModel.dialect === "msvc" && declaration.isInline && !attributes?.gnuInline;
    if (isMerged)
      return this.isProgram && (declaredAs.externInline || attributes?.dllexport) ? "weak_odr" : "linkonce_odr";
    if (!declaration.isInlineOnly(this.scope.isC89))
      return this.isProgram ? (declaration.weak ? "weak" : "external") : undefined;
    // A wrapper of the library's function of the same symbol would call itself.
    if (this.callsItsOwnSymbol(declaration)) return undefined;
    // A header's library may not have the function at all, so its users get a copy.
    return this.isProgram && !attributes?.alwaysInline ? "available_externally" : "internal";
  }

  private callsItsOwnSymbol({ readBody, name, asmLabel }: FunctionDeclaration): boolean {
    return readBody?.().foreignCallees.has(asmLabel ?? name) === true;
  }

  private addFunction(declaration: FunctionDeclaration): GlobalValue {
    const { module, nonCopyable } = this;
    const { name } = declaration;
    const written = this.scope.functions.get(name);
    const isBuiltin = this.scope.libraryFunctions.get(name) === declaration;
    if (isBuiltin && written && !written.static && this.linkageOf(written) !== "internal") return this.global(written);

    const linkage = this.linkageOf(declaration);
    const symbol = this.symbolOf(declaration);
    const holder = linkage === "internal" ? undefined : this.vacate(symbol);
    if (!linkage) return this.declareOnly(declaration, holder);
    if (holder && !holder.isDeclaration) {
      if (linkage !== "external") return holder;
      throw new UsageError(`the module has a definition of '${name}' already`);
    }
    const body = (declaration.readBody as NonNullable<FunctionDeclaration["readBody"]>)();
    const type = definedSignature(this, declaration);
    const isTaken = linkage === "internal" && module.getGlobal(symbol) !== undefined;
    const entry = isTaken ? { name: module.uniqueName(name), type } : { name, type, asmLabel: declaration.asmLabel };
    const fn = declareFunction(module, entry, nonCopyable, true);
    if (holder) this.restoreOnFailure(fn);
    else this.added(fn);
    if (linkage === "internal") statics.add(fn);
    fn.linkage = linkage;
    applyDefinitionAttributes(fn, declaration, this.target);
    applyCodeAttributes(fn, declaration, this.target);
    this.later(declaration, () => emitFunction(this, fn, declaration, body));
    return fn;
  }

  private restoreOnFailure(global: IRFunction | GlobalVariable): void {
    const { linkage, visibility, dllStorage, section, align, comdat, valueType, attachments, attributes } = global;
    const constant = global instanceof GlobalVariable && { constant: global.constant, initializer: undefined };
    this.work?.undo.push(() => {
      if (global instanceof IRFunction) global.deleteBody();
      Object.assign(
        global,
        { linkage, visibility, dllStorage, section, align, comdat, valueType, attachments, attributes },
        constant,
      );
    });
  }

  private declareOnly(declaration: FunctionDeclaration, holder: GlobalValue | undefined): GlobalValue {
    // Each call carries its own signature, so one file's view of a function need not be another's.
    if (holder && this.isProgram) return holder;
    const { name, asmLabel, weak, dllimport, importModule, importName } = declaration;
    const isStatic = declaration.static && !this.isProgram;
    const type = this.isProgram ? this.callableSignature(declaration.type) : declaration.type;
    const entry = this.isProgram
      ? { name, type, asmLabel, weak, dllimport, importModule, importName, static: isStatic }
      : declaration;
    const fn = declareFunction(this.module, entry, this.nonCopyable);
    if (holder) return fn;
    if (this.isProgram) {
      applyVisibility(fn, declaration);
      applyPromises(fn, declaration);
    }
    return this.added(fn);
  }

  /** The address of a function can be taken while the types in its signature are still incomplete. */
  private callableSignature(type: CFunctionType): CFunctionType {
    const isKnown = (part: CType) => part.kind === "void" || isComplete(part);
    return isKnown(type.returns) && type.params.every((param) => isKnown(param.type)) ? type : c.function(c.void);
  }

  private addVariable(declaration: VariableDeclaration): GlobalValue {
    const { module } = this;
    const symbol = this.symbolOf(declaration);
    const isDefined = declaration.isDefined && (declaration.static || this.isProgram);
    const holder = declaration.static ? undefined : this.vacate(symbol);
    if (!isDefined) {
      if (holder && this.isProgram) return holder;
      const global = declareVariable(module, declaration);
      if (holder) return global;
      applyThreadModel(global, declaration);
      if (this.isProgram) applyVisibility(global, declaration);
      return this.added(global);
    }
    if (declaration.initializerError) throw declaration.initializerError;
    if (holder && !(holder instanceof GlobalVariable && holder.isDeclaration)) {
      throw new UsageError(`the module has a ${holder.kind} named '${symbol}' already`);
    }
    const { type, attributes, initializer = [] } = declaration;
    const { memory } = this.shapes.of(type);
    const global = holder ?? this.added(module.variable(module.uniqueName(symbol), memory));
    if (holder) this.restoreOnFailure(holder);
    const element = baseElement(type);
    global.linkage = this.linkageOfVariable(declaration);
    global.constant =
      element.const === true && !element.volatile && element.kind !== "atomic" && global.linkage !== "common";
    // Objects in a section of their own are often read as one array, which extra alignment would break. On s390x every
    // global is on an even address, which the data layout says through the alignment that it prefers for a byte.
    const least = attributes?.section ? this.shapes.of(type).align : this.shapes.alignOfVariable(type);
    global.align = Math.max(
      declaration.align ?? least,
      attributes?.section ? 1 : Math.min(module.dataLayout.preferredAlignOf(i8), 2),
    );
    if (global.isLocal) statics.add(global);
    applyThreadModel(global, declaration);
    applyDefinitionAttributes(global, declaration, this.target);
    this.later(declaration, () => {
      const value = this.data.object(type, initializer);
      global.retype(value.type);
      global.initializer = value;
      this.debug?.global(global, declaration);
    });
    return global;
  }

  private linkageOfVariable({ static: isStatic, owner, weak, attributes, initializer }: VariableDeclaration): Linkage {
    if (owner && this.linkageOf(owner)?.endsWith("_odr")) return "linkonce_odr";
    if (isStatic) return "internal";
    if (weak || attributes?.selectAny) return weak ? "weak" : "weak_odr";
    return attributes?.common && !initializer ? "common" : "external";
  }

  /** For the attributes `alias` and `ifunc`. */
  private addAlias(declaration: Declaration): GlobalValue {
    const { module, scope } = this;
    const { alias, resolver } = declaration.attributes ?? {};
    const name = alias ?? (resolver as string);
    const all = [...scope.functions.values(), ...scope.variables.values()];
    const named = all.find((other) => (other.asmLabel ?? other.name) === name);
    const isDefined = named && (named.kind === "function" ? named.hasBody : named.isDefined);
    if (!named || !(isDefined || named.attributes?.alias) || this.aliasesInProgress.has(declaration)) {
      throw new UsageError(`'${declaration.name}' refers to '${name}', which this file does not define`);
    }
    this.aliasesInProgress.add(declaration);
    const aliasee = this.global(named);
    this.aliasesInProgress.delete(declaration);

    const symbol = declaration.static ? module.uniqueName(this.symbolOf(declaration)) : this.symbolOf(declaration);
    this.vacate(symbol);
    const options = { linkage: declaration.static ? "internal" : declaration.weak ? "weak" : "external" } as const;
    const global =
      alias === undefined
        ? module.ifunc(symbol, aliasee.valueType as FunctionType, aliasee, options)
        : module.alias(symbol, aliasee, options);
    applyDefinitionAttributes(this.added(global), declaration, this.target);
    return global;
  }
}

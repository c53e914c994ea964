// A library's functions in its module: those of the header, and those that were declared or defined in code.

import { symbolOf } from "../abi/conventions.ts";
import { type RecordedSignature, signatures } from "../abi/emit/recorded.ts";
import { areSameSignature } from "../abi/emit/same-type.ts";
import { applyFunctionOptions } from "../build/declarations.ts";
import { snapshot } from "../build/definition.ts";
import type { Module } from "../build/module.ts";
import type { ParsedHeader } from "../c/parse/parsed-header.ts";
import { spell } from "../c/spell.ts";
import type { CFunctionType, CType } from "../c/types.ts";
import { declareFunction, type FunctionEntry } from "../interop/functions/declare.ts";
import { type CBody, type CDefineOptions, defineFunction } from "../interop/functions/define.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { IRFunction } from "../ir/function.ts";
import { hasUses } from "../ir/uses.ts";
import { UsageError } from "../support/errors.ts";
import type { CodeGenerator } from "./codegen/index.ts";
import type { Names } from "./names.ts";

/** What the parts of one library share. */
export interface LibraryContext {
  readonly module: Module;
  readonly header: ParsedHeader;
  readonly names: Names;
  readonly generator: CodeGenerator;
  readonly nonCopyable: readonly CType[];
}

/** A function, ready to be called. */
export interface Callee {
  readonly callee: IRFunction;
  readonly name: string;
  readonly type: CFunctionType;
}

export class Functions {
  private readonly context: LibraryContext;
  /** The functions that were described in code. */
  private readonly added = new Map<string, FunctionEntry>();
  private readonly callees = new Map<string, Callee>();

  constructor(context: LibraryContext) {
    this.context = context;
  }

  /** Whether there is a function with exactly this name. */
  has(identifier: string | undefined): identifier is string {
    return identifier !== undefined && (this.added.has(identifier) || this.context.header.functions.has(identifier));
  }

  /** The function that a name stands for, declared on first use. A static or inline one gets its body. */
  get(written: string): Callee {
    const { module, generator, nonCopyable } = this.context;
    const known = this.callees.get(written);
    if (known && module.owns(known.callee)) return known;
    const entry = this.entry(written);
    const { name, type } = entry;
    const callee = this.added.has(name) ? declareFunction(module, entry, nonCopyable) : generator.function(name);
    const found = { callee, name, type };
    this.callees.set(written, found);
    return found;
  }

  declare(written: string, type: CFunctionType): IRFunction {
    const entry = this.entryWithType("declare", written, type);
    const fn = declareFunction(this.context.module, entry, this.context.nonCopyable);
    this.remember(entry.name, entry);
    return fn;
  }

  define(written: string, type: CFunctionType | undefined, options: CDefineOptions, body: CBody): IRFunction {
    const { module, header, nonCopyable } = this.context;
    const { type: _, attributes, nullChecks, autoreleaseResult, ...properties } = options;
    let entry = type === undefined ? this.entry(written) : this.entryWithType("define", written, type);
    // In a definition, empty parentheses mean no parameters.
    if (entry.type.noPrototype && entry.type.params.length === 0) {
      entry = { ...entry, type: { ...entry.type, noPrototype: false } };
    }

    const { name } = entry;
    const isNew = module.getGlobal(symbolOf(entry, header.target)) === undefined;
    const fn = declareFunction(module, entry, nonCopyable, true);
    if (!fn.isDeclaration) throw new UsageError(`define: '${name}' has a body already.`);
    const earlier = this.added.get(name);
    const restore = snapshot(fn);
    this.remember(name, entry);
    try {
      if (fn.linkage === "extern_weak") fn.linkage = entry.weak ? "weak" : "external";
      if (fn.dllStorage === "dllimport") fn.dllStorage = undefined;
      applyFunctionOptions(fn, { ...properties, attributes: { function: attributes } });
      const signature = signatures.get(fn) as RecordedSignature;
      return defineFunction(module, fn, signature, { nullChecks, autoreleaseResult }, body);
    } catch (error) {
      restore();
      if (isNew && !hasUses(fn)) fn.erase();
      this.remember(name, earlier);
      throw error;
    }
  }

  private remember(name: string, entry: FunctionEntry | undefined): void {
    if (entry) this.added.set(name, entry);
    else this.added.delete(name);
    // Only a name that the header has, or that was added before, can have been looked up under other spellings.
    if (this.context.header.functions.has(name)) this.callees.clear();
    else this.callees.delete(name);
  }

  private entry(written: string): FunctionEntry {
    const { header, names } = this.context;
    const { identifier = "" } = names.meaningOf(written);
    const entry = this.added.get(identifier) ?? header.functions.get(identifier);
    if (entry) return entry;
    throw names.missing("function", written, this.added.keys());
  }

  private entryWithType(operation: string, written: string, type: CFunctionType): FunctionEntry {
    if (typeof written !== "string" || written === "") {
      throw new UsageError(`${operation} takes a name first, not ${describeArgument(written)}.`);
    }
    const { header, names } = this.context;
    const name = names.meaningOf(written).identifier;
    if (name === undefined)
      throw new UsageError(`${operation}: '${written}' is a macro that does not name a function.`);
    const declared = header.functions.get(name);
    const known = this.added.get(name) ?? declared;
    if (known && !known.error && !areSameSignature(known.type, type, header.target)) {
      throw new UsageError(`${operation}: '${spell(type, name)}' conflicts with '${spell(known.type, name)}'.`);
    }
    return { ...declared, name, type, error: undefined };
  }
}

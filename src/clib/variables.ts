// A library's variables and constants, and the macros that stand for them.

import { temporary, withoutAtomic } from "../abi/emit/memory.ts";
import { isSameType } from "../abi/emit/same-type.ts";
import { baseElement } from "../abi/shapes.ts";
import { Builder } from "../build/builder.ts";
import type { ObjectOptions } from "../build/declarations.ts";
import { homeOf } from "../build/home.ts";
import { alignOf } from "../c/layout.ts";
import type { Macro } from "../c/preprocess/macro-table.ts";
import { spell } from "../c/spell.ts";
import type { CType } from "../c/types.ts";
import { declareVariable } from "../interop/functions/declare.ts";
import { initialize } from "../interop/objects/initializers.ts";
import { type CInitializer, type CInput, CTypedValue } from "../interop/objects/inputs.ts";
import { noteGlobalType } from "../interop/objects/known-types.ts";
import { CObject } from "../interop/objects/object.ts";
import { describeArgument } from "../ir/arguments.ts";
import { ConstantFloat, ConstantInt } from "../ir/constants.ts";
import type { GlobalVariable } from "../ir/globals.ts";
import { replaceAllUses } from "../ir/uses.ts";
import type { Constant } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import type { LibraryContext } from "./functions.ts";
import { constantObject } from "./global-objects.ts";
import type { CMacroArgument } from "./macro-arguments.ts";
import type { Macros } from "./macros.ts";

/** Options of a global C object. */
export type CGlobalOptions = Omit<ObjectOptions, "addressSpace">;

export class Variables {
  private readonly context: LibraryContext;
  private readonly macros: Macros;
  /** The objects that were made in code. */
  private readonly added = new Map<string, { readonly global: GlobalVariable; readonly type: CType }>();
  private readonly numbers = new Map<string, Constant>();

  constructor(context: LibraryContext, macros: Macros) {
    this.context = context;
    this.macros = macros;
  }

  /** Whether there is a variable with exactly this name. */
  has(identifier: string | undefined): identifier is string {
    return identifier !== undefined && (this.added.has(identifier) || this.context.header.variables.has(identifier));
  }

  global(written: string): { readonly global: GlobalVariable; readonly type: CType } {
    const { header, names, generator } = this.context;
    const { identifier = "" } = names.meaningOf(written);
    const added = this.added.get(identifier);
    if (added) return added;
    const declaration = header.variables.get(identifier);
    if (!declaration) throw names.missing("variable", written, this.added.keys());
    return { global: this.typed(generator.variable(identifier), declaration.type), type: declaration.type };
  }

  /** A variable, or what a macro expands to, as an object. */
  object(b: Builder, written: string, args: readonly CMacroArgument[] | undefined): CObject {
    const { module, names } = this.context;
    const { identifier, objectMacro, functionMacro } = names.meaningOf(written);
    const macro = args ? functionMacro : this.has(identifier) ? undefined : objectMacro;
    if (macro) return this.macroObject(b, macro, args);
    if (args) throw names.missing("macro", written);
    const { global, type } = this.global(written);
    const address = global.threadLocal ? b.intrinsic("threadlocal.address", [global]) : global;
    return new CObject(b, type, { address, align: global.align ?? module.dataLayout.alignOf(global.valueType) });
  }

  constant(written: string): Constant | CInitializer {
    const known = this.numbers.get(written);
    if (known) return known;
    const constant = this.evaluate(written);
    if (constant instanceof ConstantInt || constant instanceof ConstantFloat) this.numbers.set(written, constant);
    return constant;
  }

  private evaluate(written: string): Constant | CInitializer {
    const { header, names } = this.context;
    const { identifier = "", objectMacro } = names.meaningOf(written);
    const unknown = header.scope.unknownConstants.get(identifier);
    if (unknown) throw unknown;
    const variable = header.variables.get(identifier);
    const isConstantVariable = variable?.isDefined && baseElement(variable.type).const;
    if (!objectMacro && !isConstantVariable && !header.enumConstants.has(identifier)) {
      throw names.missing("constant", written);
    }
    const offset = objectMacro?.offset ?? variable?.definitionOffset ?? 0;
    return this.macros.constant({ name: written, text: "", offset, isPredefined: false, ...objectMacro });
  }

  /** Defines a global object, which the header may have declared. */
  define(written: string, type: CType, input: CInput, options: CGlobalOptions): GlobalVariable {
    const { module, header, names, generator } = this.context;
    const name = typeof written === "string" && written !== "" ? names.meaningOf(written).identifier : undefined;
    if (name === undefined) throw new UsageError(`global takes a name first, not ${describeArgument(written)}.`);
    const declaration = header.variables.get(name);
    const made = constantObject(new Builder(module), header, generator, type, input);
    if (declaration && !isSameType(completedLike(declaration.type, made.type), made.type, header.target)) {
      throw new UsageError(`global: '${spell(made.type, name)}' conflicts with '${spell(declaration.type, name)}'.`);
    }
    const old = declaration ? declareVariable(module, declaration, true) : module.getGlobal(name);
    if (old && !old.isDeclaration) throw new UsageError(`global: '${name}' is defined already.`);

    const element = baseElement(made.type);
    const symbol = old?.name ?? name;
    const global = module.variable(old ? module.uniqueName(symbol) : symbol, made.value.type, {
      initializer: made.value,
      constant: element.const === true && !element.volatile,
      align: Math.max(alignOf(made.type, header.target), declaration?.align ?? 1),
      threadLocal: declaration?.threadLocal ?? false,
      linkage: declaration?.static ? "internal" : "external",
      ...options,
    });
    // A union or a bit-field gives the initialiser an IR type of its own, so a declaration cannot be reused.
    if (old) {
      replaceAllUses(old, global);
      old.erase();
      global.name = symbol;
    }
    this.added.set(name, { global, type: made.type });
    return this.typed(global, made.type);
  }

  private macroObject(b: Builder, macro: Macro, args: readonly CMacroArgument[] | undefined): CObject {
    const { type, value, isLvalue } = this.macros.emit(b, "variable", macro, args);
    if (isLvalue) return value as CObject;
    if (value === undefined) throw new UsageError(`variable: the macro ${macro.name} has no value. Use call.`);
    const own = withoutAtomic(type);
    const place = value instanceof CObject ? value.place : temporary(b, own);
    if (!(value instanceof CObject)) initialize(b, place, own, new CTypedValue(own, value), "variable: the value");
    const readOnly = `the macro ${macro.name} is a value, not an lvalue`;
    return new CObject(b, own, place, undefined, { home: homeOf(b), readOnly });
  }

  private typed(global: GlobalVariable, type: CType): GlobalVariable {
    noteGlobalType(global, type);
    return global;
  }
}

/** A declared array that has no length takes that of the definition. */
function completedLike(declared: CType, defined: CType): CType {
  const isOpen = declared.kind === "array" && declared.length === undefined && defined.kind === "array";
  return isOpen ? { ...declared, length: defined.length } : declared;
}

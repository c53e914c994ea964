// Adds a C file's functions and variables to a module, which may hold other files and other code already.

import { asmLabelName, symbolOf } from "../../abi/conventions.ts";
import { signatures } from "../../abi/emit/recorded.ts";
import { baseElement } from "../../abi/shapes.ts";
import { isComplete } from "../../c/constraints.ts";
import { c } from "../../c/constructors.ts";
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import type { FunctionBody } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import { declareFunction, declareVariable } from "../../interop/functions/declare.ts";
import { IRFunction } from "../../ir/function.ts";
import { type GlobalValue, GlobalVariable, type Linkage } from "../../ir/globals.ts";
import { type FunctionType, i8 } from "../../ir/types.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import { UsageError } from "../../support/errors.ts";
import {
  applyCodeAttributes,
  applyDefinitionAttributes,
  applyPromises,
  applyThreadModel,
  applyVisibility,
} from "./attributes.ts";
import { definedSignature, emitFunction } from "./functions.ts";
import { chooseDefinition, linkageOfFunction, linkageOfVariable } from "./linkage.ts";
import type { Declaration, Unit } from "./unit.ts";

/** The internal symbols that C files have added. They give up their names to external ones. */
const statics = new WeakSet<GlobalValue>();

export function addGlobal(unit: Unit, declaration: Declaration): GlobalValue {
  if (declaration.error) throw declaration.error;
  const { alias, resolver } = declaration.attributes ?? {};
  if (unit.isProgram && (alias ?? resolver) !== undefined) return addAlias(unit, declaration);
  return declaration.kind === "function" ? addFunction(unit, declaration) : addVariable(unit, declaration);
}

function symbolFor({ target }: Unit, declaration: Declaration): string {
  if (declaration.kind === "function") return symbolOf(declaration, target);
  const { name, asmLabel, owner } = declaration;
  if (asmLabel !== undefined) return asmLabelName(asmLabel, target);
  return owner ? `${owner.name}.${name}` : name || ".literal";
}

function moveAside(unit: Unit, global: GlobalValue): void {
  const { name } = global;
  global.name = unit.module.uniqueName(name);
  unit.onFailure(() => Object.assign(global, { name }));
}

/** What the module has under an external symbol. If that is only some file's `static`, it gets another name. */
function holderOf(unit: Unit, symbol: string): GlobalValue | undefined {
  const holder = unit.module.getGlobal(symbol);
  if (!holder || !statics.has(holder)) return holder;
  moveAside(unit, holder);
  return undefined;
}

/**
 * Makes way for a definition, as a linker would. Gives the declaration that it is to fill, a definition that is kept
 * in its place, or nothing.
 */
function makeWay(unit: Unit, symbol: string, linkage: Linkage): GlobalValue | undefined {
  const holder = linkage === "internal" ? undefined : holderOf(unit, symbol);
  if (!holder || holder.isDeclaration) return holder;
  const kept = chooseDefinition(holder.linkage, linkage);
  if (!kept) throw new UsageError(`the module has a definition of '${symbol}' already`);
  if (kept === "earlier") return holder;
  moveAside(unit, holder);
  replaceLater(unit, holder, symbol);
  return undefined;
}

/** Notes a global that has just been added to the module. */
function added<T extends GlobalValue>(unit: Unit, global: T): T {
  unit.onFailure(() => unit.module.disown(global));
  return global;
}

/** Notes a declaration that is about to be filled. */
function filled<T extends IRFunction | GlobalVariable>(unit: Unit, global: T): T {
  const { linkage, visibility, dllStorage, section, align, comdat, valueType, attachments, attributes } = global;
  const isConstant = global instanceof GlobalVariable && global.constant;
  unit.onFailure(() => {
    if (global instanceof IRFunction) global.deleteBody();
    else Object.assign(global, { initializer: undefined, constant: isConstant }).retype(valueType);
    Object.assign(global, { linkage, visibility, dllStorage, section, align, comdat, attachments, attributes });
  });
  return global;
}

function addFunction(unit: Unit, declaration: FunctionDeclaration): GlobalValue {
  const { module, scope, target } = unit;
  const { name, asmLabel } = declaration;
  // `__builtin_strlen` means the file's own `strlen`, if that is the library's, since it may have an `asm` label.
  const written = scope.libraryFunctions.get(name) === declaration ? scope.functions.get(name) : undefined;
  if (written && !written.static && linkageOfFunction(unit, written) !== "internal") return unit.global(written);

  const linkage = linkageOfFunction(unit, declaration);
  const symbol = symbolFor(unit, declaration);
  if (!linkage) return addFunctionDeclaration(unit, declaration, holderOf(unit, symbol));
  const holder = makeWay(unit, symbol, linkage);
  if (holder && !holder.isDeclaration) return holder;

  const body = declaration.readBody?.() as FunctionBody;
  const type = definedSignature(unit, declaration);
  const isTaken = linkage === "internal" && module.getGlobal(symbol) !== undefined;
  const entry = isTaken ? { name: module.uniqueName(name), type } : { name, type, asmLabel };
  const fn = declareFunction(module, entry, unit.nonCopyable, true);
  if (holder) filled(unit, fn);
  else added(unit, fn);
  fn.linkage = linkage;
  if (fn.isLocal) statics.add(fn);
  applyDefinitionAttributes(fn, declaration, target);
  applyCodeAttributes(fn, declaration, target);
  unit.defineLater(declaration, () => emitFunction(unit, fn, declaration, body));
  // They are added now, since a section that is read as an array must have them in the order of the source.
  for (const variable of body.usedStatics) unit.global(variable);
  return fn;
}

function addFunctionDeclaration(
  unit: Unit,
  declaration: FunctionDeclaration,
  holder: GlobalValue | undefined,
): GlobalValue {
  const { module, isProgram, nonCopyable } = unit;
  // Each call carries its own signature, so one C file's view of a function need not be another's. A function that was
  // built in IR is checked, since a mismatch there is most likely a struct that is passed in the wrong way.
  if (holder && isProgram && !(holder instanceof IRFunction && !signatures.has(holder))) return holder;
  const { type } = declaration;
  const isKnown = (part: CType) => part.kind === "void" || isComplete(part);
  // A program may take a function's address while the types in its signature are incomplete.
  const isCallable = isKnown(type.returns) && type.params.every((param) => isKnown(param.type));
  const isOdd = isProgram && (declaration.static || !isCallable);
  const entry = isOdd ? { ...declaration, static: false, type: isCallable ? type : c.function(c.void) } : declaration;
  const fn = declareFunction(module, entry, nonCopyable);
  if (holder) return fn;
  if (isProgram) {
    applyVisibility(fn, declaration);
    applyPromises(fn, declaration);
  }
  return added(unit, fn);
}

function addVariable(unit: Unit, declaration: VariableDeclaration): GlobalValue {
  const { module } = unit;
  const symbol = symbolFor(unit, declaration);
  if (!declaration.isDefined || !(declaration.static || unit.isProgram)) {
    return addVariableDeclaration(unit, declaration, holderOf(unit, symbol));
  }
  if (declaration.initializerError) throw declaration.initializerError;
  const linkage = linkageOfVariable(unit, declaration);
  const holder = makeWay(unit, symbol, linkage);
  if (holder && !(holder instanceof GlobalVariable)) {
    throw new UsageError(`'${symbol}' is a variable here, but the module has it as a ${holder.kind}`);
  }
  if (holder && !holder.isDeclaration) return holder;

  const { type, initializer = [] } = declaration;
  const { memory } = unit.shapes.of(type);
  const global = holder ? filled(unit, holder) : added(unit, module.variable(module.uniqueName(symbol), memory));
  const element = baseElement(type);
  global.linkage = linkage;
  global.constant = element.const === true && !element.volatile && element.kind !== "atomic" && linkage !== "common";
  global.align = alignOfGlobal(unit, declaration);
  if (global.isLocal) statics.add(global);
  applyThreadModel(global, declaration);
  applyDefinitionAttributes(global, declaration, unit.target);
  unit.defineLater(declaration, () => {
    const value = unit.data.object(type, initializer);
    global.retype(value.type);
    global.initializer = value;
    unit.debug?.global(global, declaration);
  });
  return global;
}

function alignOfGlobal({ module, shapes }: Unit, { type, align, attributes }: VariableDeclaration): number {
  // Objects in a section of their own are often read as one array, which extra alignment would break.
  if (attributes?.section !== undefined) return align ?? shapes.of(type).align;
  // On s390x every global is at an even address, which its data layout says by preferring that for a byte.
  const least = Math.min(module.dataLayout.preferredAlignOf(i8), 2);
  return Math.max(align ?? shapes.alignOfVariable(type), least);
}

function addVariableDeclaration(
  unit: Unit,
  declaration: VariableDeclaration,
  holder: GlobalValue | undefined,
): GlobalValue {
  if (holder && unit.isProgram) return holder;
  const global = declareVariable(unit.module, declaration);
  if (holder) return global;
  applyThreadModel(global, declaration);
  if (unit.isProgram) applyVisibility(global, declaration);
  return added(unit, global);
}

/** The definition that an `alias` or an `ifunc` names, through any other aliases. */
function aliaseeOf({ scope }: Unit, declaration: Declaration): Declaration {
  const all = [...scope.functions.values(), ...scope.variables.values()];
  const seen = new Set([declaration]);
  for (let name = declaration.attributes?.alias ?? declaration.attributes?.resolver; ; ) {
    const symbol = name;
    const named = all.find((other) => (other.asmLabel ?? other.name) === symbol);
    if (named && (named.kind === "function" ? named.hasBody : named.isDefined && !named.attributes?.alias))
      return named;
    name = named?.attributes?.alias;
    if (!named || name === undefined || seen.has(named)) {
      throw new UsageError(`'${declaration.name}' refers to '${symbol}', which this file does not define`);
    }
    seen.add(named);
  }
}

function addAlias(unit: Unit, declaration: Declaration): GlobalValue {
  const { module } = unit;
  const aliasee = unit.global(aliaseeOf(unit, declaration));
  const linkage = declaration.static ? "internal" : declaration.weak ? "weak" : "external";
  const written = symbolFor(unit, declaration);
  const holder = makeWay(unit, written, linkage);
  if (holder && !holder.isDeclaration) return holder;
  if (holder) moveAside(unit, holder);
  const symbol = module.uniqueName(written);
  const global =
    declaration.attributes?.alias === undefined
      ? module.ifunc(symbol, aliasee.valueType as FunctionType, aliasee, { linkage })
      : module.alias(symbol, aliasee, { linkage });
  if (holder) replaceLater(unit, holder, symbol);
  applyDefinitionAttributes(added(unit, global), declaration, unit.target);
  return global;
}

/** Once nothing can fail, sends the uses of a global that has been moved aside to the one that took its symbol. */
function replaceLater(unit: Unit, old: GlobalValue, symbol: string): void {
  unit.afterDefinitions(() => {
    replaceAllUses(old, unit.module.getGlobal(symbol) as GlobalValue);
    old.erase();
  });
}

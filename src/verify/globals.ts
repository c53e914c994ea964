// Linkage, and the rules of variables, aliases and ifuncs.

import { stripPointerCasts } from "../analysis/operands.ts";
import { isNode } from "../analysis/scopes.ts";
import { isValidAlignment } from "../ir/attributes.ts";
import { CompoundConstant, ConstantAggregate } from "../ir/constants.ts";
import { isScalable, isSized } from "../ir/data-layout.ts";
import { isZero } from "../ir/equality.ts";
import { IRFunction } from "../ir/function.ts";
import {
  DLL_STORAGES,
  GlobalAlias,
  type GlobalIFunc,
  GlobalObject,
  GlobalValue,
  type GlobalVariable,
  LINKAGES,
  type Linkage,
  TLS_MODELS,
  UNNAMED_ADDRS,
  VISIBILITIES,
} from "../ir/globals.ts";
import { type MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { sameNameHint } from "../ir/type-spelling.ts";
import { i32, intType, pointerType, type Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { rangeViolation } from "./attachments.ts";
import type { Checker } from "./checker.ts";
import { checkConstant, isReservedList } from "./constants.ts";
import { storageViolation } from "./storage.ts";
import type { Violation } from "./violation.ts";

const NOT_FOR_ALIASES: readonly Linkage[] = ["common", "appending", "extern_weak"];
const INTERPOSABLE: readonly Linkage[] = ["weak", "linkonce", "common", "extern_weak"];

function isDefinedElsewhere(global: GlobalValue): boolean {
  return global.isDeclaration || global.linkage === "available_externally";
}

function choiceViolation(key: string, value: string | undefined, choices: readonly string[]): Violation {
  if (value === undefined || choices.includes(value)) return undefined;
  return `its ${key} cannot be ${JSON.stringify(value)}; use one of: ${choices.join(", ")}`;
}

/** These are plain fields, so nothing checks what is assigned to them. */
function propertyViolation(global: GlobalValue): Violation {
  const violation =
    choiceViolation("linkage", global.linkage, LINKAGES) ||
    choiceViolation("visibility", global.visibility, VISIBILITIES) ||
    choiceViolation("dllStorage", global.dllStorage, DLL_STORAGES) ||
    choiceViolation("threadLocal", global.threadLocal, TLS_MODELS) ||
    choiceViolation("unnamedAddr", global.unnamedAddr, UNNAMED_ADDRS);
  if (violation) return violation;
  const align = global instanceof GlobalObject ? global.align : undefined;
  const isValid = align === undefined || isValidAlignment(align);
  return !isValid && `its alignment must be a power of two up to 2^32, not ${align}`;
}

function linkageViolation(global: GlobalValue): Violation {
  const { linkage, kind } = global;
  if (global.isDeclaration) {
    const hint = `give it ${kind === "function" ? "a body" : "an initialiser"}, or make it external`;
    return linkage !== "external" && linkage !== "extern_weak" && `a declaration cannot be ${linkage}; ${hint}`;
  }
  if (linkage === "extern_weak") return "a definition cannot be extern_weak; make it weak";
  if (kind !== "variable") {
    const isRefused = NOT_FOR_ALIASES.includes(linkage) || (kind === "ifunc" && linkage === "available_externally");
    return isRefused && `${kind === "function" ? "a" : "an"} ${kind} cannot have ${linkage} linkage`;
  }
  return linkage === "appending" && global.valueType.kind !== "array" && "only an array can have appending linkage";
}

function visibilityViolation(global: GlobalValue): Violation {
  const { dllStorage, visibility } = global;
  if (global.isLocal && (visibility !== "default" || dllStorage !== undefined)) {
    return `a global with ${global.linkage} linkage cannot be ${dllStorage ?? visibility}`;
  }
  if (dllStorage !== "dllimport") return dllStorage && visibility === "hidden" && "a dllexport global cannot be hidden";
  if (visibility !== "default") return `a dllimport global cannot be ${visibility}`;
  if (global.dsoLocal) return "a dllimport global cannot be dso_local";
  return !isDefinedElsewhere(global) && "a dllimport global must be a declaration, or available_externally";
}

/** The rule of an attachment that names another global. */
function companionViolation(global: GlobalObject, kind: string, { fields }: MetadataNode): Violation {
  const value = fields.length === 1 && fields[0] instanceof ValueMetadata ? fields[0].value : undefined;
  if (value?.type.kind !== "pointer") return `!${kind} takes one pointer`;
  const target = stripPointerCasts(value);
  return (target instanceof GlobalAlias ? target.aliasee : target) === global && `!${kind} cannot name its own global`;
}

function attachmentViolation(checker: Checker, global: GlobalObject, kind: string, node: MetadataNode): Violation {
  if (kind === "associated") return companionViolation(global, kind, node);
  if (kind === "implicit.ref") {
    return global.isDeclaration ? "a declaration cannot have !implicit.ref" : companionViolation(global, kind, node);
  }
  if (kind !== "absolute_symbol") return undefined;
  const bits = checker.module.workingLayout.pointerBits(global.type.addressSpace);
  const violation = rangeViolation(node, intType(bits), true);
  return violation && `!absolute_symbol ${violation}`;
}

/** The rules that all kinds of global share. */
export function checkGlobalValue(checker: Checker, global: GlobalValue): void {
  checker.error(global, propertyViolation(global));
  checker.error(global, linkageViolation(global));
  checker.error(global, visibilityViolation(global));
  for (const operand of global.held) if (operand !== undefined) checkConstant(checker, global, operand);
  if (!(global instanceof GlobalObject)) return;
  if (global.comdat !== undefined && isDefinedElsewhere(global)) {
    checker.error(global, "only a definition can be in a comdat");
  }
  for (const { kind, node } of global.attachments)
    checker.error(global, attachmentViolation(checker, global, kind, node));
}

function commonViolation({ initializer, constant, comdat }: GlobalVariable): Violation {
  if (initializer !== undefined && !isZero(initializer)) return "a common variable must be zero-initialised";
  return constant ? "a common variable cannot be constant" : comdat && "a common variable cannot be in a comdat";
}

function constructorListViolation(checker: Checker, element: Type): Violation {
  const code = pointerType(checker.module.workingLayout.programAddressSpace);
  const [priority, target, data] = element.parts;
  const fits = element.kind === "struct" && element.fields.length === 3;
  const isValid = fits && priority === i32 && target === code && data.kind === "pointer";
  return !isValid && `its elements must have the type { i32, ${code}, ptr }`;
}

function usedListViolation({ initializer }: GlobalVariable, element: Type): Violation {
  if (element.kind !== "pointer") return "its elements must be pointers";
  if (initializer === undefined) return undefined;
  const isNamed = (member: Value): boolean => {
    const target = stripPointerCasts(member);
    return target instanceof GlobalValue && target.kind !== "ifunc" && target.name !== "";
  };
  const members = initializer instanceof ConstantAggregate ? initializer.operands : [];
  return (members.length === 0 || !members.every(isNamed)) && "it must list one or more named globals";
}

/** The rules of the lists that LLVM itself reads. */
function reservedVariableViolation(checker: Checker, variable: GlobalVariable): Violation {
  if (!isReservedList(variable)) return undefined;
  if (!variable.isDeclaration && variable.linkage !== "appending") return "it must have appending linkage";
  const type = variable.valueType;
  if (type.kind !== "array") return undefined;
  return variable.name.endsWith("used")
    ? usedListViolation(variable, type.element)
    : constructorListViolation(checker, type.element);
}

export function checkVariable(checker: Checker, variable: GlobalVariable): void {
  const { valueType, initializer } = variable;
  checkGlobalValue(checker, variable);
  if (initializer !== undefined) {
    checker.error(
      variable,
      initializer.type !== valueType &&
        `its initialiser is ${initializer.type}, not ${valueType}${sameNameHint(initializer.type, valueType)}`,
    );
    checker.error(variable, !isSized(valueType) && `a variable that is defined needs a size, which ${valueType} lacks`);
  }
  if (variable.linkage === "common") checker.error(variable, commonViolation(variable));
  checker.error(variable, isScalable(valueType) && `a global cannot have the scalable type ${valueType}`);
  checker.error(variable, storageViolation(checker, valueType, "global"));
  checker.error(variable, reservedVariableViolation(checker, variable));
  for (const { kind, node } of variable.attachments) {
    if (kind !== "dbg") continue;
    checker.roots.debug.push(node);
    checker.warn(variable, !isNode(node, "DIGlobalVariableExpression") && "!dbg must be a DIGlobalVariableExpression");
  }
}

/** The globals that a constant is made from. */
function globalsIn(constant: Value): GlobalValue[] {
  const parts = new Set([constant]);
  for (const part of parts)
    if (part instanceof CompoundConstant) for (const operand of part.operands) parts.add(operand);
  return [...parts].filter((part) => part instanceof GlobalValue);
}

function aliaseeViolation(checker: Checker, alias: GlobalAlias): Violation {
  const { aliasee } = alias;
  if (aliasee.type !== alias.type) return `the alias has type ${alias.type}, but its aliasee has type ${aliasee.type}`;
  const targets = globalsIn(aliasee);
  if (!(aliasee instanceof GlobalValue) && aliasee.kind !== "expression") return "an alias must point to a global";
  if (alias.linkage === "available_externally") {
    const target = stripPointerCasts(aliasee);
    const isAlike = target instanceof GlobalValue && target.linkage === alias.linkage;
    return !isAlike && "an available_externally alias must point to an available_externally global";
  }
  for (const target of targets) {
    if (isDefinedElsewhere(target)) return `an alias must point to a definition, which ${checker.name(target)} is not`;
    if (target instanceof GlobalAlias && INTERPOSABLE.includes(target.linkage)) {
      return `an alias cannot point to the alias ${checker.name(target)}, which can be replaced when linking`;
    }
  }
  return undefined;
}

export function checkAliases(checker: Checker, aliases: readonly GlobalAlias[]): void {
  const reachedFrom = new Map<GlobalAlias, GlobalAlias>();
  for (const alias of aliases) {
    checkGlobalValue(checker, alias);
    checker.error(alias, aliaseeViolation(checker, alias));
    let next: GlobalAlias | undefined = alias;
    while (next !== undefined && !reachedFrom.has(next)) {
      reachedFrom.set(next, alias);
      next = globalsIn(next.aliasee).find((target) => target instanceof GlobalAlias);
    }
    checker.error(next, next !== undefined && reachedFrom.get(next) === alias && "aliases cannot form a cycle");
  }
}

export function checkIFunc(checker: Checker, ifunc: GlobalIFunc): void {
  checkGlobalValue(checker, ifunc);
  checker.error(ifunc, resolverViolation(ifunc));
  checker.error(ifunc, ifunc.getMetadata("prof") && "an ifunc cannot have !prof");
  checker.warn(ifunc, ifunc.getMetadata("dbg") && "an ifunc cannot have !dbg");
}

function resolverViolation({ resolver, type }: GlobalIFunc): Violation {
  const seen = new Set<Value>();
  let target = stripPointerCasts(resolver);
  for (; target instanceof GlobalAlias && !seen.has(target); target = stripPointerCasts(target.aliasee))
    seen.add(target);
  if (!(target instanceof IRFunction) || isDefinedElsewhere(target))
    return "the resolver must be a function defined here";
  if (target.functionType.returns.kind !== "pointer") return "the resolver must return a pointer";
  return resolver.type !== type && "the resolver must be in the ifunc's address space";
}

/** COFF keys a comdat by a symbol, which a private global does not have. */
export function checkComdats(checker: Checker): void {
  const { module } = checker;
  if (module.target?.objectFormat !== "coff") return;
  for (const name of module.comdats.keys()) {
    const key = module.getGlobal(name);
    checker.error(key, key?.linkage === "private" && "on COFF, the global that names a comdat cannot be private");
  }
}

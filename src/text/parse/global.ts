// Global variables, aliases and ifuncs, and the properties that functions share with them.

import {
  CODE_MODELS,
  COMDAT_SELECTIONS,
  type Comdat,
  DLL_STORAGES,
  type DllStorage,
  GlobalAlias,
  GlobalIFunc,
  type GlobalObject,
  type GlobalValue,
  GlobalVariable,
  LINKAGES,
  type Linkage,
  SANITIZER_FLAGS,
  TLS_MODELS,
  type TlsModel,
  UNNAMED_ADDRS,
  VISIBILITIES,
  type Visibility,
} from "../../ir/globals.ts";
import { spellName } from "../../ir/spelling.ts";
import type { Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { parseAlignment, parseAttributes } from "./attributes.ts";
import { parseUntypedExpression, takeKey } from "./expression.ts";
import { parseAttachment } from "./metadata.ts";
import type { Parser } from "./parser.ts";
import { nameOfKey } from "./scope.ts";
import { parseAddressSpace, parseType } from "./type.ts";
import { parseConstant, parseTypedConstant } from "./value.ts";

/** What stands first on every global. */
interface Prefix {
  /** Undefined where none is written, which makes a variable a definition. */
  readonly linkage: Linkage | undefined;
  readonly dsoLocal: boolean;
  readonly visibility: Visibility;
  readonly dllStorage: DllStorage | undefined;
}

const PREEMPTIONS = ["dso_local", "dso_preemptable"];

export function parsePrefix(p: Parser): Prefix {
  const start = p.start;
  const linkage = p.acceptOneOf(LINKAGES);
  const dsoLocal = p.acceptOneOf(PREEMPTIONS) === "dso_local";
  const visibility = p.acceptOneOf(VISIBILITIES) ?? "default";
  const dllStorage = p.acceptOneOf(DLL_STORAGES);
  if (dsoLocal && dllStorage === "dllimport") p.fail("a dllimport global cannot be dso_local", start);
  if ((linkage === "private" || linkage === "internal") && (visibility !== "default" || dllStorage !== undefined)) {
    p.fail(`a global with ${linkage} linkage cannot be ${dllStorage ?? visibility}`, start);
  }
  return { linkage, dsoLocal, visibility, dllStorage };
}

export function applyPrefix(global: GlobalValue, prefix: Prefix): void {
  global.linkage = prefix.linkage ?? "external";
  global.dsoLocal = prefix.dsoLocal;
  global.visibility = prefix.visibility;
  global.dllStorage = prefix.dllStorage;
}

function parseThreadLocal(p: Parser): TlsModel | undefined {
  if (!p.accept("thread_local")) return undefined;
  if (!p.accept("(")) return "generaldynamic";
  const model = p.expectOneOf("a model", TLS_MODELS.slice(1));
  p.expect(")");
  return model;
}

/** Parses `@name = …`. */
export function parseGlobal(p: Parser): void {
  const start = p.start;
  const key = takeKey(p, "@name", "@0");
  p.expect("=");
  const prefix = parsePrefix(p);
  const threadLocal = parseThreadLocal(p);
  const unnamedAddr = p.acceptOneOf(UNNAMED_ADDRS);
  const kind = p.acceptOneOf(["alias", "ifunc"]);
  const global = kind === undefined ? parseVariable(p, nameOfKey(key), prefix) : parseIndirect(p, nameOfKey(key), kind);
  applyPrefix(global, prefix);
  if (kind === "alias" && ["common", "appending", "extern_weak"].includes(global.linkage)) {
    p.fail(`an alias cannot be ${global.linkage}`, start);
  }
  global.threadLocal = threadLocal;
  global.unnamedAddr = unnamedAddr;
  p.scope.defineGlobal(key, global, start);
}

const NOT_FOR_VARIABLES: readonly Type["kind"][] = ["function", "label", "metadata", "token", "x86_amx"];

function parseVariable(p: Parser, name: string, { linkage }: Prefix): GlobalVariable {
  const addressSpace = parseAddressSpace(p, 0);
  const externallyInitialized = p.accept("externally_initialized");
  const isConstant = p.accept("constant");
  if (!isConstant && !p.accept("global")) p.expected("global, constant, alias or ifunc");
  const typeStart = p.start;
  const type = parseType(p);
  if (NOT_FOR_VARIABLES.includes(type.kind)) p.fail(`a global variable cannot have type ${type}`, typeStart);
  const variable = new GlobalVariable(p.module, name, type, addressSpace);
  variable.constant = isConstant;
  variable.externallyInitialized = externallyInitialized;
  if (linkage !== "external" && linkage !== "extern_weak") variable.setOperand(0, parseConstant(p, type));
  parseProperties(p, variable, () => parseVariableProperty(p, variable));
  const attributes = parseAttributes(p, "function");
  if (!attributes.isEmpty) p.attributes.whenSetResolved(attributes, variable);
  return variable;
}

/** Parses what follows commas at the end of a global. `parseOwn` takes one that only its kind has, if one is there. */
function parseProperties(p: Parser, global: GlobalValue, parseOwn: () => boolean): void {
  const attachments = [];
  while (p.accept(",")) {
    if (p.accept("partition")) global.partition = p.takeString() || undefined;
    else if (p.token === "!name" && global.kind !== "alias") attachments.push(parseAttachment(p));
    else if (!parseOwn()) p.expected(`a property of the ${global.kind}`);
  }
  if (attachments.length > 0) global.attachments = attachments;
}

function parseVariableProperty(p: Parser, variable: GlobalVariable): boolean {
  const sanitizer = p.acceptOneOf(SANITIZER_FLAGS);
  if (sanitizer !== undefined) {
    variable.sanitizers = SANITIZER_FLAGS.filter((flag) => flag === sanitizer || variable.sanitizers.includes(flag));
  } else if (p.accept("align")) {
    variable.align = parseAlignment(p);
  } else if (p.accept("section")) {
    variable.section = p.takeString() || undefined;
  } else if (p.accept("code_model")) {
    variable.codeModel = CODE_MODELS.find((model) => model === p.word.text);
    if (variable.codeModel === undefined) p.expected(`a code model (${CODE_MODELS.join(", ")})`);
    p.expect("<string>");
  } else {
    return parseComdatUse(p, variable);
  }
  return true;
}

/** The expressions that stand as an aliasee with no type before them. */
const UNTYPED_ALIASEES = ["bitcast", "getelementptr", "addrspacecast", "inttoptr"];

function parseIndirect(p: Parser, name: string, kind: "alias" | "ifunc"): GlobalValue {
  const valueType = parseType(p);
  p.expect(",");
  const start = p.start;
  const target: Value = UNTYPED_ALIASEES.includes(p.token) ? parseUntypedExpression(p) : parseTypedConstant(p);
  const type: Type = target.type;
  if (type.kind !== "pointer") p.fail(`an ${kind} needs a pointer, not ${type}`, start);
  const global = new (kind === "alias" ? GlobalAlias : GlobalIFunc)(p.module, name, valueType, type.addressSpace);
  global.setOperand(0, target);
  parseProperties(p, global, () => false);
  return global;
}

/** Parses `comdat` or `comdat($name)` if it is there. */
export function parseComdatUse(p: Parser, global: Pick<GlobalObject, "name" | "comdat">): boolean {
  const start = p.start;
  if (!p.accept("comdat")) return false;
  let name = global.name;
  if (p.accept("(")) {
    name = p.takeWord("$name").text;
    p.expect(")");
  } else if (name === "") {
    p.fail("a global with no name must name its comdat", start);
  }
  if (!p.module.comdats.has(name)) p.undefinedComdats.set(name, start);
  global.comdat = p.module.comdat(name);
  return true;
}

/** Parses `$name = comdat …`. */
export function parseComdatDefinition(p: Parser): void {
  const start = p.start;
  const name = p.takeWord("$name").text;
  if (p.module.comdats.has(name) && !p.undefinedComdats.delete(name))
    p.fail(`$${spellName(name)} is defined twice`, start);
  p.expect("=");
  p.expect("comdat");
  const comdat: Comdat = p.module.comdat(name, p.expectOneOf("a selection", COMDAT_SELECTIONS));
  p.positions?.record(comdat, start);
}

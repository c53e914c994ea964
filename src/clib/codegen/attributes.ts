// What attributes say about a function's or a variable's symbol.
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import type { Attributes } from "../../ir/attributes.ts";
import type { IRFunction } from "../../ir/function.ts";
import { GlobalObject, type GlobalValue, type GlobalVariable, TLS_MODELS, VISIBILITIES } from "../../ir/globals.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { checkChoice } from "../../support/options.ts";
import type { Target } from "../../target/target.ts";

type Declaration = FunctionDeclaration | VariableDeclaration;

/** Those that a declaration has as well as a definition. */
export function applyVisibility(global: GlobalValue, { attributes }: Declaration): void {
  const written = attributes?.visibility;
  if (written === undefined || global.isLocal) return;
  global.visibility = checkChoice("visibility", written === "internal" ? "hidden" : written, VISIBILITIES);
}

export function applyDefinitionAttributes(global: GlobalValue, declaration: Declaration, target: Target): void {
  const { attributes, align } = declaration;
  global.dllStorage =
    attributes?.dllexport && target.platform.hasDllStorage && !global.isLocal ? "dllexport" : undefined;
  applyVisibility(global, declaration);
  if (!(global instanceof GlobalObject)) return;
  global.section = attributes?.section;
  if (declaration.kind === "function") global.align = align;
  // COFF merges definitions only through a comdat.
  const isMerged = global.linkage === "weak_odr" || global.linkage === "linkonce_odr";
  if (isMerged && target.objectFormat === "coff") global.comdat = global.module.comdat(global.name);
}

export function applyThreadModel(global: GlobalVariable, { threadLocal, attributes }: VariableDeclaration): void {
  if (!threadLocal) return;
  const model = attributes?.tlsModel?.replace("global-", "general").replace("-", "") ?? "generaldynamic";
  global.threadLocal = checkChoice("TLS model", model, TLS_MODELS);
}

/** What a function's attributes promise its callers. */
export function applyPromises(fn: IRFunction, { attributes, type }: FunctionDeclaration): void {
  if (!attributes || !(attributes.cold || attributes.reads || attributes.malloc)) return;
  // A function that takes or returns a record may be handed it in memory, whatever its attributes say.
  const isPlain = [type.returns, ...type.params.map((param) => param.type)].every(isInRegister) && !type.variadic;
  const hasResult = type.returns.kind !== "void";
  const effects: Attributes =
    attributes.reads && isPlain && hasResult && !type.noPrototype
      ? { memory: attributes.reads === "none" ? "none" : "read", nounwind: true, willreturn: true }
      : {};
  const result: Attributes = attributes.malloc && type.returns.kind === "pointer" ? { noalias: true } : {};
  fn.attributes = fn.attributes.with({ function: { ...effects, cold: attributes.cold }, result });
}

function isInRegister(type: FunctionDeclaration["type"]["returns"]): boolean {
  if (type.kind === "integer") return type.rank !== "__int128";
  if (type.kind === "float") return type.name === "float" || type.name === "double";
  return type.kind === "pointer" || type.kind === "bool" || type.kind === "enum";
}

/** The attributes of a function that has a body. */
export function applyCodeAttributes(fn: IRFunction, declaration: FunctionDeclaration, target: Target): void {
  const { attributes, isInline, type } = declaration;
  const noinline = attributes?.noInline || type.naked;
  const own = {
    // Elsewhere, an exception from a callback may pass through C code, as it does in practice with Clang's.
    nounwind: target.platform.exceptions === "none",
    noinline,
    naked: type.naked,
    stackrealign: attributes?.realignsStack && target.family === "x86" ? "" : undefined,
    alwaysinline: attributes?.alwaysInline && !noinline,
    inlinehint: isInline && !noinline,
    "wasm-export-name": target.family === "wasm" ? attributes?.exportName : undefined,
    "target-features": attributes?.target && featuresOf(attributes.target, declaration, target),
  };
  fn.attributes = fn.attributes.with({ function: own });
}

/** For `target("avx2,no-fma")`. */
function featuresOf(written: string, { type, static: isStatic }: FunctionDeclaration, target: Target): string {
  const words = written.split(",").map((word) => word.trim());
  const other = words.find((word) => !/^\+?[\w.-]+$/.test(word) || word === "default");
  if (other !== undefined) throw new UnsupportedError(`the attribute target("${other}") is not supported`);
  // Features decide how vectors are passed, and calls are lowered for the module's.
  if (!isStatic && [type.returns, ...type.params.map((param) => param.type)].some(({ kind }) => kind === "vector")) {
    throw new UnsupportedError("the attribute target is not supported on an external function that passes vectors");
  }
  const features = words.map((word) => (word.startsWith("no-") ? `-${word.slice(3)}` : `+${word.replace("+", "")}`));
  return target.withOptions({ features }).features.join();
}

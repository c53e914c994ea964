// The options for declaring globals, and their validation.

import { checkName, describeArgument } from "../ir/arguments.ts";
import { AttributeSet, type Attributes, checkAlignment, type SignatureAttributes } from "../ir/attributes.ts";
import { type CallingConvention, callingConventionCode } from "../ir/calling-conventions.ts";
import { functionType } from "../ir/compound-types.ts";
import type { ConstantInput } from "../ir/constants.ts";
import { isSized } from "../ir/data-layout.ts";
import { IRFunction } from "../ir/function.ts";
import {
  type Comdat,
  DLL_STORAGES,
  type DllStorage,
  type GlobalObject,
  type GlobalValue,
  GlobalVariable,
  LINKAGES,
  type Linkage,
  TLS_MODELS,
  type TlsModel,
  UNNAMED_ADDRS,
  type UnnamedAddr,
  VISIBILITIES,
  type Visibility,
} from "../ir/globals.ts";
import type { IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import { checkType, type FunctionType, type Type, TypeBase, voidType } from "../ir/types.ts";
import { type AnyType, type Constant, Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";

/** Options common to all globals. Each is also a property of the global. */
export interface SymbolOptions {
  /** The linkage. Defaults to `"external"`. */
  linkage?: Linkage;
  /** The visibility. Defaults to `"default"`. */
  visibility?: Visibility;
  /** Its DLL storage class: `dllimport` or `dllexport`. */
  dllStorage?: DllStorage;
  /** Marks its address as not significant. */
  unnamedAddr?: UnnamedAddr;
  /** Marks it `dso_local`: it resolves within the same executable or shared library. */
  dsoLocal?: boolean;
}

/** Options common to functions and global variables. */
export interface ObjectOptions extends SymbolOptions {
  /** The section that it goes in. */
  section?: string;
  /** Its comdat, or the name of one. */
  comdat?: Comdat | string;
  /** Its alignment. */
  align?: number;
  /** The address space. Defaults to the one that the data layout specifies. */
  addressSpace?: number;
}

/** A function's signature and properties. */
export interface FunctionOptions<R extends Type = AnyType> extends ObjectOptions {
  /** The type of its result. Defaults to void. */
  returns?: R;
  /** Its parameters: a list of types, or types by name, as in `{ count: i32, items: ptr }`. */
  params?: readonly Type[] | Readonly<Record<string, Type>>;
  /** Whether the function is variadic. */
  variadic?: boolean;
  /** The whole signature, in place of the three options above. */
  type?: FunctionType<R>;
  /** The calling convention. Defaults to `"ccc"`. */
  callingConvention?: CallingConvention;
  /** The attributes of the function, its result and its parameters. */
  attributes?: SignatureAttributes;
  /** Its personality function, for exception handling. */
  personality?: Constant;
  /** The name of its garbage collector. */
  gc?: string;
}

/** A variable's properties. */
export interface VariableOptions extends ObjectOptions {
  /** Its initialiser. Without one the variable is only declared, and another module must define it. */
  initializer?: ConstantInput;
  /** Marks it as constant: it is never written. */
  constant?: boolean;
  /** Makes it thread-local, with this TLS model; `true` means `"generaldynamic"`. */
  threadLocal?: boolean | TlsModel;
  /** Declares that code outside the module may initialise it before the program starts. */
  externallyInitialized?: boolean;
  /** Its attributes. */
  attributes?: Attributes;
}

export const SYMBOL_KEYS = ["linkage", "visibility", "dllStorage", "unnamedAddr", "dsoLocal"];
const OBJECT_KEYS = [...SYMBOL_KEYS, "section", "comdat", "align", "addressSpace"];
const FUNCTION_KEYS = [
  "returns",
  "params",
  "variadic",
  "type",
  "callingConvention",
  "attributes",
  "personality",
  "gc",
  ...OBJECT_KEYS,
];
const VARIABLE_KEYS = ["initializer", "constant", "threadLocal", "externallyInitialized", "attributes", ...OBJECT_KEYS];

export function applySymbolOptions(global: GlobalValue, options: SymbolOptions): void {
  const { linkage, visibility, dllStorage, unnamedAddr, dsoLocal } = options;
  if (linkage !== undefined) global.linkage = checkChoice("linkage", linkage, LINKAGES);
  if (visibility !== undefined) global.visibility = checkChoice("visibility", visibility, VISIBILITIES);
  if (dllStorage !== undefined) global.dllStorage = checkChoice("DLL storage class", dllStorage, DLL_STORAGES);
  if (unnamedAddr !== undefined) global.unnamedAddr = checkChoice("unnamedAddr", unnamedAddr, UNNAMED_ADDRS);
  if (dsoLocal !== undefined) global.dsoLocal = dsoLocal;
  if (global.isLocal && (global.visibility !== "default" || global.dllStorage !== undefined)) {
    throw new UsageError(
      `@${spellName(global.name)} is ${global.linkage}, so it takes no visibility or DLL storage class.`,
    );
  }
}

function applyObjectOptions(global: GlobalObject, options: ObjectOptions): void {
  const { section, comdat, align } = options;
  applySymbolOptions(global, options);
  if (section !== undefined) checkName("A section's name", section);
  if (comdat !== undefined && typeof comdat !== "string" && global.module.comdats.get(comdat?.name) !== comdat) {
    throw new UsageError(
      `The comdat of @${spellName(global.name)} must be a name, or come from its module's comdat().`,
    );
  }
  if (align !== undefined) checkAlignment(align);
  global.align = align ?? global.align;
  global.section = section ?? global.section;
  global.comdat = typeof comdat === "string" ? global.module.comdat(comdat) : (comdat ?? global.comdat);
}

export function signatureOf(options: FunctionOptions): FunctionType {
  checkOptions("A function", options, FUNCTION_KEYS);
  const { type, returns = voidType, params = [], variadic = false } = options;
  if (typeof params !== "object" || params === null || params instanceof TypeBase) {
    throw new UsageError(
      `A function's "params" are a list of types, or types by name, not ${describeArgument(params)}.`,
    );
  }
  if (type === undefined) return functionType(returns, Object.values(params), { variadic });
  if (options.returns !== undefined || options.params !== undefined || options.variadic !== undefined) {
    throw new UsageError('Give a function either "type", or "returns", "params" and "variadic", not both.');
  }
  if (type.kind !== "function")
    throw new UsageError(`A function's "type" must come from functionType, but is ${type}.`);
  return type;
}

/** The options of a function that may be given by its type alone. */
export function functionOptions(signature: FunctionOptions | FunctionType): FunctionOptions {
  return signature instanceof TypeBase ? { type: signature } : signature;
}

/** Makes a function that is not yet in the module's lists. */
export function makeFunction(module: IRModule, name: string, signature: FunctionOptions | FunctionType): IRFunction {
  const options = functionOptions(signature);
  const type = signatureOf(options);
  const addressSpace = options.addressSpace ?? module.workingLayout.programAddressSpace;
  const fn = new IRFunction(module, name, type, addressSpace);
  applyFunctionOptions(fn, options);
  return fn;
}

/** Gives a function the properties among `options`, and leaves it its others. */
export function applyFunctionOptions(fn: IRFunction, options: FunctionOptions): void {
  const { params, callingConvention, attributes, personality, gc } = options;
  if (params !== undefined && !Array.isArray(params)) {
    let index = 0;
    for (const name in params) {
      // JavaScript lists such keys first, which would reorder the parameters in silence.
      if (name[0] >= "0" && name[0] <= "9") {
        throw new UsageError(
          `The parameter name "${name}" starts with a digit. Give a list of types, and set its name.`,
        );
      }
      fn.params[index++].name = name;
    }
  }
  applyObjectOptions(fn, options);
  if (callingConvention !== undefined) callingConventionCode(callingConvention);
  fn.callingConvention = callingConvention ?? fn.callingConvention;
  if (attributes !== undefined) fn.attributes = fn.attributes.with(attributes);
  if (personality !== undefined) fn.personality = personality;
  if (gc !== undefined) checkName("A garbage collector's name", gc);
  fn.gc = gc ?? fn.gc;
}

/** Makes a variable that is not yet in the module's lists. */
export function makeVariable(module: IRModule, name: string, type: Type, options: VariableOptions): GlobalVariable {
  checkType("A global variable's type", type);
  if (options instanceof Value) throw new UsageError("A global variable's initial value goes in { initializer }.");
  checkOptions("A global variable", options, VARIABLE_KEYS);
  const isOpaqueDeclaration = type.kind === "struct" && options.initializer === undefined;
  if (!isSized(type) && !isOpaqueDeclaration) throw new UsageError(`A global variable cannot have type ${type}.`);
  const { threadLocal = false, addressSpace = module.workingLayout.globalsAddressSpace } = options;
  const variable = new GlobalVariable(module, name, type, addressSpace);
  applyObjectOptions(variable, options);
  variable.initializer = options.initializer;
  variable.constant = options.constant ?? false;
  variable.externallyInitialized = options.externallyInitialized ?? false;
  variable.attributes = AttributeSet.from(options.attributes);
  if (threadLocal === true) variable.threadLocal = "generaldynamic";
  else if (threadLocal !== false) variable.threadLocal = checkChoice("TLS model", threadLocal, TLS_MODELS);
  return variable;
}

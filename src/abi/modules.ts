// The modules that `irsmith abi --emit` prints: declarations of a header's functions, and wrappers around them.
import { Module } from "../build/module.ts";
import { c } from "../c/describe.ts";
import type { CFunctionDeclaration, CHeader } from "../c/header.ts";
import type { CFunctionType, CType } from "../c/types.ts";
import type { Value } from "../ir/value.ts";
import { IrsmithError, UsageError } from "../support/errors.ts";
import type { Target } from "../target/target.ts";
import { declareFunction } from "./emit/declare.ts";
import { type CLibrary, importC } from "./emit/library.ts";
import { withoutAtomic } from "./emit/memory.ts";
import { isAggregate } from "./shapes.ts";

/** A module, and the functions that had to be left out of it. */
export interface HeaderModule {
  readonly module: Module;
  readonly omitted: readonly { readonly name: string; readonly error: IrsmithError }[];
}

const WRAPPER_PREFIX = "irsmith_";
const ALL_COPYABLE: readonly CType[] = [];

function addEach(
  module: Module,
  functions: readonly CFunctionDeclaration[],
  add: (declaration: CFunctionDeclaration) => unknown,
): HeaderModule {
  const omitted = [];
  for (const declaration of functions) {
    try {
      add(declaration);
    } catch (error) {
      if (!(error instanceof IrsmithError)) throw error;
      omitted.push({ name: declaration.name, error });
    }
  }
  return { module, omitted };
}

export function declarationsModule(
  name: string,
  functions: readonly CFunctionDeclaration[],
  target: Target,
): HeaderModule {
  const module = new Module(name, { target });
  return addEach(module, functions, (declaration) => declareFunction(module, declaration, ALL_COPYABLE));
}

/** Declares each function, and gives each that is not variadic a wrapper whose aggregates come by address. */
export function wrappersModule(
  name: string,
  header: CHeader,
  functions: readonly CFunctionDeclaration[],
  target: Target,
): HeaderModule {
  const module = new Module(name, { target });
  const library = importC(module, header);
  return addEach(module, functions, (declaration) => {
    library.function(declaration.name);
    if (!declaration.type.variadic) defineWrapper(library, declaration);
  });
}

function wrapperType({ returns, params, noreturn }: CFunctionType): CFunctionType {
  const own = params.map((param) => (isAggregate(param.type) ? { ...param, type: c.pointer(param.type) } : param));
  if (!isAggregate(returns)) return { kind: "function", returns, params: own, variadic: false, noreturn };
  const result = { name: "result", type: c.pointer(returns) };
  return { kind: "function", returns: c.void, params: [result, ...own], variadic: false, noreturn };
}

function defineWrapper(library: CLibrary, { name, type }: CFunctionDeclaration): void {
  const wrapper = WRAPPER_PREFIX + name;
  if (library.header.functions.has(wrapper) || library.header.variables.has(wrapper)) {
    throw new UsageError(`The header has a '${wrapper}' of its own.`);
  }
  library.define(wrapper, { type: wrapperType(type), attributes: { inlinehint: true } }, (b, ...params) => {
    const objectAt = (pointee: CType, address: Value) => library.object(b, withoutAtomic(pointee), address);
    const resultAddress = isAggregate(type.returns) ? params.shift() : undefined;
    const args = type.params.map((param, at) =>
      isAggregate(param.type) ? objectAt(param.type, params[at]) : params[at],
    );
    const result = library.call(b, name, args);
    if (type.noreturn) return;
    // The result is copied afterwards, so its address may be that of an argument.
    if (resultAddress) objectAt(type.returns, resultAddress).set(result);
    else library.ret(b, result);
  });
}

// The functions of `irsmith abi --emit wrappers`, which take and give aggregates by address.

import { withoutAtomic } from "../abi/emit/memory.ts";
import { isAggregate } from "../abi/shapes.ts";
import { c } from "../c/constructors.ts";
import type { CFunctionDeclaration } from "../c/header.ts";
import type { CFunctionType, CType } from "../c/types.ts";
import type { Attributes } from "../ir/attributes.ts";
import type { Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import type { CLibrary } from "./library.ts";

const WRAPPER_PREFIX = "irsmith_";

function mentionsVector(type: Type): boolean {
  return type.kind === "vector" || type.parts.some(mentionsVector);
}

function wrapperType({ returns, params, noreturn }: CFunctionType): CFunctionType {
  const own = params.map((param) => (isAggregate(param.type) ? { ...param, type: c.pointer(param.type) } : param));
  if (!isAggregate(returns)) return { kind: "function", returns, params: own, variadic: false, noreturn };
  const result = { name: "result", type: c.pointer(returns) };
  return { kind: "function", returns: c.void, params: [result, ...own], variadic: false, noreturn };
}

/** Declares a function, and defines its wrapper unless it is variadic. */
export function addWrapper(library: CLibrary, declaration: CFunctionDeclaration): void {
  const { name, type } = declaration;
  const callee = library.symbolFor(declaration);
  if (type.variadic) return;
  const wrapper = WRAPPER_PREFIX + name;
  if (library.header.functions.has(wrapper) || library.header.variables.has(wrapper)) {
    throw new UsageError(`The header has a '${wrapper}' of its own.`);
  }
  // On some targets LLVM inlines only between functions whose features are spelt alike, unless it is made to. It is
  // not made to for vectors, whose registers depend on the features of the function that the call ends up in.
  const attributes: Attributes =
    mentionsVector(callee.functionType) || type.returnsTwice ? { inlinehint: true } : { alwaysinline: true };
  library.define(wrapper, { type: wrapperType(type), attributes }, (b, ...params) => {
    const objectAt = (pointee: CType, address: Value) => library.object(b, withoutAtomic(pointee), address);
    const resultAddress = isAggregate(type.returns) ? params.shift() : undefined;
    const args = type.params.map((param, at) =>
      isAggregate(param.type) ? objectAt(param.type, params[at]) : params[at],
    );
    const result = library.call(b, callee, args, { type });
    if (type.noreturn) return;
    // The result is copied afterwards, so its address may be that of an argument.
    if (resultAddress) objectAt(type.returns, resultAddress).set(result);
    else library.ret(b, result);
  });
}

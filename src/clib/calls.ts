// Finds out what the callee of `call` is, a function, a pointer to one or a macro, and calls it.
import { refuse, withoutAtomic } from "../abi/emit/memory.ts";
import { signatures } from "../abi/emit/recorded.ts";
import type { Builder } from "../build/builder.ts";
import type { Macro } from "../c/preprocess/macro-table.ts";
import { spell } from "../c/spell.ts";
import type { CFunctionType, CType } from "../c/types.ts";
import { type CArgument, type CallRequest, type CCallOptions, emitCall } from "../interop/functions/call.ts";
import { CTypedValue, usedBy } from "../interop/objects/inputs.ts";
import { knownTypeOf, withDerivedType, withKnownType } from "../interop/objects/known-types.ts";
import { CObject, type CValue } from "../interop/objects/object.ts";
import { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import type { Target } from "../target/target.ts";
import type { Functions, LibraryContext } from "./functions.ts";
import type { CMacroArgument } from "./macro-arguments.ts";
import type { Macros } from "./macros.ts";
import type { Variables } from "./variables.ts";

type Resolved = Pick<CallRequest, "callee" | "name" | "type"> & Partial<CallRequest>;

/** These say how one call is made, and a macro may make any number. */
const FUNCTION_ONLY_OPTIONS = ["type", "unwind", "tail", "retainResult"] as const;

/** The signature of a function, or of a pointer to one. */
export function signatureIn(operation: string, given: CType): CFunctionType {
  const written = withoutAtomic(given);
  const type = written.kind === "pointer" ? written.pointee : written;
  if (type.kind === "unsupported") throw type.error;
  if (type.kind === "function") return type;
  throw new UsageError(`${operation} needs a function or a pointer to one, but was given '${spell(written)}'.`);
}

/** A result, which keeps its C type even if it is an IR value. */
export function typedResult(result: Value | CObject, type: CType, target: Target): CValue {
  const isScalar = result instanceof Value && type.kind !== "void";
  return (isScalar ? withKnownType(result, withoutAtomic(type), target) : result) as CValue;
}

export class Calls {
  private readonly context: LibraryContext;
  private readonly functions: Functions;
  private readonly variables: Variables;
  private readonly macros: Macros;

  constructor(context: LibraryContext, functions: Functions, variables: Variables, macros: Macros) {
    this.context = context;
    this.functions = functions;
    this.variables = variables;
    this.macros = macros;
  }

  /** `type` is the signature that the user gave, if any. */
  emit(
    b: Builder,
    callee: string | Value | CObject,
    args: readonly CMacroArgument[],
    type: CFunctionType | undefined,
    options: CCallOptions,
  ): CValue {
    const macro = typeof callee === "string" ? this.macroFor(callee) : undefined;
    if (macro) return this.expand(b, macro, args, options);
    const found = typeof callee === "string" ? this.byName(b, callee, type) : this.byValue(b, callee, type);
    const request = {
      callee: found.callee,
      name: found.name,
      type: type ?? found.type,
      nonCopyable: found.nonCopyable ?? this.context.nonCopyable,
      args: args as readonly CArgument[],
      options,
    };
    return typedResult(emitCall(b, request), request.type.returns, this.context.header.target);
  }

  /** The macro that does the whole call. One that only names the callee leaves the call to us. */
  private macroFor(name: string): Macro | undefined {
    const { identifier, objectMacro, functionMacro } = this.context.names.meaningOf(name);
    if (functionMacro || !objectMacro) return functionMacro;
    if (this.functions.has(identifier) || this.variables.has(identifier)) return undefined;
    return this.macros.isCallee(objectMacro) ? undefined : objectMacro;
  }

  private byName(b: Builder, name: string, type: CFunctionType | undefined): Resolved {
    const { identifier, objectMacro } = this.context.names.meaningOf(name);
    const isPointer = !this.functions.has(identifier) && (objectMacro || this.variables.has(identifier));
    return isPointer ? this.byValue(b, this.variables.object(b, name, undefined), type) : this.functions.get(name);
  }

  private byValue(b: Builder, callee: Value | CObject, given: CFunctionType | undefined): Resolved {
    if (callee instanceof CObject) {
      const type = given ?? signatureIn("call", callee.type);
      return { type, callee: usedBy(b, callee, "call").get(), name: undefined };
    }
    const recorded = callee instanceof IRFunction ? signatures.get(callee) : undefined;
    if (given) return { callee, name: recorded?.name, type: given };
    if (recorded) return { callee, ...recorded };
    const known = knownTypeOf(callee);
    if (known?.kind === "pointer" && known.pointee.kind === "function")
      return { callee, name: undefined, type: known.pointee };
    return refuse(b, 'call: the callee has no C signature. Give the option "type", as in { type: "int (*)(int)" }');
  }

  private expand(b: Builder, macro: Macro, args: readonly CMacroArgument[], options: CCallOptions): CValue {
    const unfit = FUNCTION_ONLY_OPTIONS.find((option) => options[option]);
    if (unfit) {
      const fix = this.functions.has(macro.name)
        ? `. To call the function of that name, give function("${macro.name}")`
        : "";
      refuse(b, `call: ${macro.name} is a macro, so it cannot have the option "${unfit}"${fix}`);
    }
    const { type, value, isLvalue } = this.macros.emit(b, "call", macro, args);
    const inputs = args.map((arg) => (arg instanceof CTypedValue ? arg.input : arg));
    let result: Value | CObject | undefined = value;
    if (value instanceof CObject && isLvalue) result = value.get();
    if (value instanceof Value) result = withDerivedType(b, value, type, inputs);
    if (options.name !== undefined && result instanceof Instruction && !inputs.includes(result))
      result.name = options.name;

    const { into } = options;
    if (into === undefined) return result as CValue;
    if (result === undefined || !(into instanceof CObject)) {
      refuse(b, `call: "into" must be an object of the result's type, and ${macro.name} gives '${spell(type)}'`);
    }
    into.set(result);
    return (result instanceof CObject ? into : result) as CValue;
  }
}

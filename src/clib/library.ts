import { symbolOf } from "../abi/conventions.ts";
import { refuse, temporary, withoutAtomic } from "../abi/emit/memory.ts";
import { type RecordedSignature, signatures } from "../abi/emit/recorded.ts";
import { areSameSignature } from "../abi/emit/same-type.ts";
import { valueType } from "../abi/ir-types.ts";
import { Builder } from "../build/builder.ts";
import { applyFunctionOptions } from "../build/declarations.ts";
import { Module } from "../build/module.ts";
import { scopeAlloca } from "../build/scopes/lifetimes.ts";
import { checkCType } from "../c/constructors.ts";
import type { CHeader } from "../c/header.ts";
import { alignOf, sizeOf } from "../c/layout.ts";
import { offsetOf } from "../c/members.ts";
import { type ParseCOptions, parseC } from "../c/parse/index.ts";
import { spell } from "../c/spell.ts";
import { type CFunctionType, type CType, isRecord } from "../c/types.ts";
import { CWriteBack, OWNERSHIPS, type WriteBackOptions } from "../interop/functions/arc.ts";
import { type CArgument, type CallRequest, type CCallOptions, emitCall } from "../interop/functions/call.ts";
import { declareFunction, declareVariable, type FunctionEntry } from "../interop/functions/declare.ts";
import { type CBody, type CDefineOptions, defineFunction, emitReturn } from "../interop/functions/define.ts";
import { checkNullChecks, type NullChecks } from "../interop/functions/null-checks.ts";
import { receivedSizes } from "../interop/functions/object-size.ts";
import { vaArg, vaCopy, vaEnd, vaStart } from "../interop/functions/variadic.ts";
import { hasCustomCode, hasPart, initialize } from "../interop/objects/initializers.ts";
import { type CInput, CTypedValue, isObjectType, toScalar } from "../interop/objects/inputs.ts";
import { withDerivedType, withKnownType } from "../interop/objects/known-types.ts";
import { CObject, type CValue } from "../interop/objects/object.ts";
import { describeArgument } from "../ir/arguments.ts";
import { checkAlignment } from "../ir/attributes.ts";
import { IRFunction } from "../ir/function.ts";
import type { GlobalVariable } from "../ir/globals.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type FloatType, type IntegerType, type PointerType, ptr } from "../ir/types.ts";
import { hasUses } from "../ir/uses.ts";
import { type AnyType, type Constant, Value, type ValueOf } from "../ir/value.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Target } from "../target/target.ts";

/** Options of `importC`. */
export interface ImportCOptions extends Omit<ParseCOptions, "target"> {
  /** Records that may not be copied bit by bit, like C++ classes with a copy constructor. So are any that hold one. */
  readonly nonCopyable?: readonly (CType | string)[];
  /** What to do about null for a `nonnull` parameter or a `returns_nonnull` result; `"off"` unless given. */
  readonly nullChecks?: NullChecks;
}

const CALL_OPTIONS = ["type", "unwind", "into", "tail", "name", "nullChecks", "retainResult"];
const FIRST_VALUE = "alloca: the first value";
const SYMBOL_OPTIONS = ["linkage", "visibility", "dllStorage", "unnamedAddr", "dsoLocal", "section", "comdat", "align"];
const DEFINE_OPTIONS = ["type", "attributes", "personality", "nullChecks", "autoreleaseResult", ...SYMBOL_OPTIONS];

/**
 * Makes C's declarations usable in a module: from text, from the result of `parseC`, or with no header at all. Each
 * enters the module when it is first used.
 * @example
 * const libc = importC(module, "typedef struct { int quot, rem; } div_t; div_t div(int, int);");
 * module.define("third", { returns: i32, params: [i32] }, (b, n) => b.ret(libc.call(b, "div", [n, 3]).get("quot")));
 */
export function importC(
  module: Module,
  header: string | Uint8Array | CHeader = "",
  options: ImportCOptions = {},
): CLibrary {
  if (!(module instanceof Module))
    throw new UsageError(`importC takes a module first, not ${describeArgument(module)}.`);
  checkOptions("importC", options, ["file", "standard", "nonCopyable", "nullChecks"]);
  checkNullChecks("importC", options.nullChecks);
  const { target } = module;
  if (target === undefined) {
    throw new UsageError(
      'importC needs a module with a known target, as in new Module("demo", { target: "x86_64-linux-gnu" }).',
    );
  }
  if (!target.supportsC) target.refuseC();
  if (target.abi.variant === "spir")
    throw new UnsupportedError(`${target.name} serves only the OpenCL builtins, and cannot call C.`);
  if (typeof header === "string" || header instanceof Uint8Array) {
    return new CLibrary(module, parseC(header, { target, file: options.file, standard: options.standard }), options);
  }
  if (!(header?.functions instanceof Map)) {
    const mend = header instanceof Promise ? " Await it first." : "";
    throw new UsageError(`importC takes C text or the result of parseC, not ${describeArgument(header)}.${mend}`);
  }
  if (header.target.name !== target.name) {
    throw new UsageError(`The header was read for ${header.target.name}, but the module is for ${target.name}.`);
  }
  return new CLibrary(module, header, options);
}

/** C's declarations in one module. `importC` makes one. Wherever it takes a C type, its name as text will do. */
export class CLibrary {
  /** The module that it adds to. */
  readonly module: Module;
  /** The declarations that it was given. */
  readonly header: CHeader;
  private readonly target: Target;
  private readonly nonCopyable: readonly CType[];
  private readonly nullChecks: NullChecks | undefined;
  /** The functions that were described in code. */
  private readonly added = new Map<string, FunctionEntry>();
  private readonly declared = new Map<string, IRFunction>();
  private readonly types = new Map<string, CType>();

  /** @internal */
  constructor(module: Module, header: CHeader, options: ImportCOptions) {
    this.module = module;
    this.header = header;
    this.target = module.target as Target;
    this.nullChecks = options.nullChecks;
    const { nonCopyable = [] } = options;
    if (!Array.isArray(nonCopyable)) throw new UsageError('The "nonCopyable" option takes an array of C types.');
    this.nonCopyable = nonCopyable.map((type) => this.type(type));
    const scalar = this.nonCopyable.find((type) => !isRecord(type));
    if (scalar) throw new UsageError(`Only a struct or union can be non-copyable, not '${spell(scalar)}'.`);
  }

  /** Reads a type's name, such as `struct point *` or `div_t`. */
  type(type: CType | string): CType {
    if (typeof type !== "string") return checkCType("type", type);
    const known = this.types.get(type) ?? this.header.type(type);
    this.types.set(type, known);
    return known;
  }

  /** The IR type of a value of a C type: `i1` for `_Bool`, and `i32` or `i64` for `long`. */
  irType(type: CType | string): AnyType {
    return valueType(withoutAtomic(this.type(type)), this.target);
  }

  /** C's `sizeof`. */
  sizeOf(type: CType | string): number {
    return sizeOf(this.type(type), this.target);
  }

  /** C's `_Alignof`. */
  alignOf(type: CType | string): number {
    return alignOf(this.type(type), this.target);
  }

  /** C's `offsetof`, for a path such as `points[2].y`. */
  offsetOf(type: CType | string, path: string): number {
    return offsetOf(this.type(type), path, this.target);
  }

  /** An enum constant or a macro, as an IR constant of the type that C gives it. A string comes as its address. */
  constant(name: string): Constant {
    const { enumConstants, macros } = this.header;
    const constant =
      macros.get(name) ?? enumConstants.get(name) ?? this.missing("constant", name, [enumConstants, macros]);
    if (constant.kind === "string") return this.module.cString(constant.value);
    const type = valueType(constant.type, this.target);
    const value =
      constant.kind === "integer"
        ? (type as IntegerType).const(constant.value)
        : (type as FloatType).const(constant.literal ?? constant.value);
    return withKnownType(value, constant.type, this.target);
  }

  /** A function, declared on first use. As a value it is the function's address. */
  function(name: string): IRFunction {
    const known = this.declared.get(name);
    if (known && this.module.owns(known)) return known;
    const fn = declareFunction(this.module, this.entry(name), this.nonCopyable);
    this.declared.set(name, fn);
    return fn;
  }

  /** An `extern` variable as a global of the module, declared on first use. Give it an `initializer` to define it. */
  global(name: string): GlobalVariable {
    const { variables } = this.header;
    return declareVariable(this.module, variables.get(name) ?? this.missing("variable", name, [variables]));
  }

  /**
   * An `extern` variable as an object.
   * @example libc.call(b, "fputs", ["hello\n", libc.variable(b, "stderr").get()])
   */
  variable(b: Builder, name: string): CObject {
    this.checkBuilder("variable", b);
    const global = this.global(name);
    const { type } = this.header.variables.get(name) as { type: CType };
    const address = global.threadLocal ? b.intrinsic("threadlocal.address", [global]) : global;
    return new CObject(b, type, { address, align: global.align ?? this.module.dataLayout.alignOf(global.valueType) });
  }

  /**
   * Declares a function that no header has. It can then be called and defined by name.
   * @example libc.declare("cos", c.function(c.double, [c.double]))
   */
  declare(name: string, type: CType | string): IRFunction {
    const entry = this.entryWithType("declare", name, type);
    const fn = declareFunction(this.module, entry, this.nonCopyable);
    this.added.set(name, entry);
    return fn;
  }

  /**
   * Calls a C function: by name, as a function with a C signature, as an object that holds a function pointer, or
   * through any pointer together with the option `type`.
   * @example libc.call(b, "printf", ["%d\n", libc.call(b, "div", [17, n]).get("rem")])
   */
  call(
    b: Builder,
    callee: string | ValueOf<PointerType> | CObject,
    args: readonly CArgument[] = [],
    options: CCallOptions = {},
  ): CValue {
    this.checkBuilder("call", b);
    if (!Array.isArray(args))
      refuse(b, `call: the arguments go in an array, but it was given ${describeArgument(args)}`);
    if (typeof options !== "object")
      refuse(b, `call: its last argument is options, but is ${describeArgument(options)}`);
    checkOptions("call", options, CALL_OPTIONS);
    checkNullChecks("call", options.nullChecks);
    if (options.tail !== undefined) checkChoice("tail marker", options.tail, ["tail", "musttail", "notail"]);
    const nullChecks = options.nullChecks ?? this.nullChecks;
    const request = { ...this.resolveCallee(b, callee, options.type), args, options: { ...options, nullChecks } };
    return this.typed(emitCall(b, request), request.type.returns);
  }

  /**
   * Defines a function that C can call. `body` gets a builder and the parameters, and returns with {@link ret}.
   * @example libc.define("compare", (b, x, y) => libc.ret(b, b.sub(b.load(i32, x), b.load(i32, y))))
   */
  define(name: string, body: CBody): IRFunction;
  /** Defines a function with a signature of its own, or with options. */
  define(name: string, signature: CType | string | CDefineOptions, body: CBody): IRFunction;
  define(name: string, second: CType | string | CDefineOptions | CBody, third?: CBody): IRFunction {
    const [given, body] = typeof second === "function" ? [{}, second] : [second, third];
    if (typeof body !== "function" || !given)
      throw new UsageError("define takes a name, a signature or options if need be, and a body.");
    const options: CDefineOptions =
      typeof given === "string" || "kind" in given ? { type: given as CType | string } : given;
    checkOptions("define", options, DEFINE_OPTIONS);
    checkNullChecks("define", options.nullChecks);
    const { type, attributes, nullChecks = this.nullChecks, autoreleaseResult, ...properties } = options;
    let entry = type === undefined ? this.entry(name) : this.entryWithType("define", name, type);
    // In a definition, empty parentheses mean no parameters.
    if (entry.type.noPrototype && entry.type.params.length === 0)
      entry = { ...entry, type: { ...entry.type, noPrototype: false } };

    const isNew = this.module.getGlobal(symbolOf(entry, this.target)) === undefined;
    const fn = declareFunction(this.module, entry, this.nonCopyable, true);
    if (!fn.isDeclaration) throw new UsageError(`define: '${name}' has a body already.`);
    const before = { entry: this.added.get(name), linkage: fn.linkage, dllStorage: fn.dllStorage };
    this.added.set(name, entry);
    this.declared.set(name, fn);
    try {
      if (fn.linkage === "extern_weak") fn.linkage = "weak";
      if (fn.dllStorage === "dllimport") fn.dllStorage = undefined;
      applyFunctionOptions(fn, { ...properties, attributes: { function: attributes } });
      return defineFunction(
        this.module,
        fn,
        signatures.get(fn) as RecordedSignature,
        { nullChecks, autoreleaseResult },
        body,
      );
    } catch (error) {
      Object.assign(fn, { linkage: before.linkage, dllStorage: before.dllStorage });
      if (isNew && !hasUses(fn)) fn.erase();
      if (before.entry) this.added.set(name, before.entry);
      else this.added.delete(name);
      throw error;
    }
  }

  /** Returns from a function that {@link define} made. */
  ret(b: Builder, value?: CInput): Instruction {
    this.checkBuilder("ret", b);
    return emitReturn(b, value);
  }

  /**
   * A new object on the stack. Without `initial` it holds nothing yet; `{}` makes a record zero.
   * @example libc.alloca(b, "struct timespec", { tv_sec: 1 })
   */
  alloca(b: Builder, type: CType | string, initial?: CInput, options: { readonly name?: string } = {}): CObject {
    this.checkBuilder("alloca", b);
    checkOptions("alloca", options, ["name"]);
    const own = this.type(type);
    this.sizeOf(own);
    const place = temporary(b, own, options.name);
    const home = scopeAlloca(b, place.address as Instruction);
    const object = new CObject(b, own, place, undefined, { home });
    if (initial === undefined) return object;
    // In a loop, a member may be read through a pointer to this very object, as the last round left it.
    const mayReadItself = isObjectType(own) && hasPart(initial, (part) => part instanceof CObject);
    if (mayReadItself && own.kind !== "atomic" && !hasCustomCode(initial)) object.write(initial, FIRST_VALUE);
    else initialize(b, place, own, initial, FIRST_VALUE);
    return object;
  }

  /** The object that a pointer points to. It is taken to be aligned as its type is, unless `align` is given. */
  object(
    b: Builder,
    type: CType | string,
    address: ValueOf<PointerType>,
    options: { readonly align?: number } = {},
  ): CObject {
    this.checkBuilder("object", b);
    checkOptions("object", options, ["align"]);
    this.checkPointer("object", address);
    const own = this.type(type);
    const { align = this.alignOf(own) } = options;
    checkAlignment(align);
    return new CObject(b, own, { address, align });
  }

  /**
   * Says which C type a value has, so that it can be promoted for `...` or converted for a parameter, as C would.
   * @example libc.call(b, "printf", ["%d\n", libc.as("unsigned char", byte)])
   */
  as(type: CType | string, value: CInput): CTypedValue {
    return new CTypedValue(this.type(type), value);
  }

  /**
   * Converts a scalar to another C type, as a C cast does. Give a plain IR value its C type with {@link as} first.
   * @example libc.convert(b, "long long", record.at("flags"))
   */
  convert(b: Builder, type: CType | string, value: CInput): Value {
    this.checkBuilder("convert", b);
    const wanted = this.type(type);
    if (isObjectType(wanted)) refuse(b, `convert: '${spell(wanted)}' is not a scalar`);
    const inputs = [value instanceof CTypedValue ? value.input : value];
    return withDerivedType(b, toScalar(b, value, wanted, "convert: the value"), wanted, inputs);
  }

  /** An argument for an out-parameter: the callee gets a temporary, whose value goes to `variable` after the call. */
  writeBack(variable: ValueOf<PointerType>, options: WriteBackOptions = {}): CWriteBack {
    checkOptions("writeBack", options, ["ownership", "outOnly"]);
    if (options.ownership !== undefined) checkChoice("ownership", options.ownership, OWNERSHIPS);
    this.checkPointer("writeBack", variable);
    return new CWriteBack(variable, options);
  }

  /** The hidden size that came with a `pass_object_size` parameter of a definition. */
  objectSize(parameter: ValueOf<PointerType>): Value<IntegerType> {
    const received = receivedSizes.get(parameter);
    if (received) return received.size;
    throw new UsageError("objectSize takes a parameter that has the pass_object_size attribute.");
  }

  /** Starts a new `va_list` at the `...` of the function that is being built. */
  vaStart(b: Builder): CObject {
    this.checkBuilder("vaStart", b);
    return vaStart(b);
  }

  /** The next argument of a `va_list`. */
  vaArg(b: Builder, list: CObject, type: CType | string): CValue {
    this.checkBuilder("vaArg", b);
    const own = this.type(type);
    return this.typed(vaArg(b, list, own, this.nonCopyable), own);
  }

  /** A new `va_list` that stands where `list` does. */
  vaCopy(b: Builder, list: CObject): CObject {
    this.checkBuilder("vaCopy", b);
    return vaCopy(b, list);
  }

  /** Ends the use of a list from `vaStart` or `vaCopy`. */
  vaEnd(b: Builder, list: CObject): void {
    this.checkBuilder("vaEnd", b);
    vaEnd(b, list);
  }

  /** A result, which keeps its C type even if it is an IR value. */
  private typed(result: Value | CObject, type: CType): CValue {
    const isScalar = result instanceof Value && type.kind !== "void";
    return (isScalar ? withKnownType(result, withoutAtomic(type), this.target) : result) as CValue;
  }

  private checkBuilder(operation: string, b: Builder): void {
    if (!(b instanceof Builder))
      throw new UsageError(`${operation} takes the builder first, not ${describeArgument(b)}.`);
    if (b.module !== this.module)
      throw new UsageError(`${operation}: the builder is in another module. Use importC on that one.`);
  }

  private checkPointer(operation: string, address: Value): void {
    if (address instanceof Value && address.type === ptr) return;
    const mend = address instanceof CObject ? " Give the object's address, or its value with get()." : "";
    throw new UsageError(`${operation} needs a pointer, but was given ${describeArgument(address)}.${mend}`);
  }

  private entry(name: string): FunctionEntry {
    const { functions } = this.header;
    return this.added.get(name) ?? functions.get(name) ?? this.missing("function", name, [functions, this.added]);
  }

  private entryWithType(operation: string, name: string, type: CType | string): FunctionEntry {
    if (typeof name !== "string" || name === "")
      throw new UsageError(`${operation} takes a name first, not ${describeArgument(name)}.`);
    const entry = { ...this.header.functions.get(name), name, type: this.signature(operation, type), error: undefined };
    const known = this.added.get(name) ?? this.header.functions.get(name);
    if (known && !known.error && !areSameSignature(known.type, entry.type, this.target)) {
      throw new UsageError(`${operation}: '${spell(entry.type, name)}' conflicts with '${spell(known.type, name)}'.`);
    }
    return entry;
  }

  private signature(operation: string, given: CType | string): CFunctionType {
    const written = withoutAtomic(this.type(given));
    const type = written.kind === "pointer" ? written.pointee : written;
    if (type.kind === "unsupported") throw type.error;
    if (type.kind === "function") return type;
    throw new UsageError(`${operation} needs a function or a pointer to one, but was given '${spell(written)}'.`);
  }

  private resolveCallee(
    b: Builder,
    callee: string | Value | CObject,
    given: CType | string | undefined,
  ): Omit<CallRequest, "args" | "options"> {
    const { nonCopyable } = this;
    const type = given === undefined ? undefined : this.signature("call", given);
    if (typeof callee === "string") {
      if (!this.added.has(callee) && this.header.variables.has(callee))
        return this.resolveCallee(b, this.variable(b, callee), given);
      return {
        callee: this.function(callee),
        name: callee,
        type: type ?? this.entry(callee).type,
        nonCopyable,
      };
    }
    if (callee instanceof CObject) {
      return { type: type ?? this.signature("call", callee.type), callee: callee.get(), name: undefined, nonCopyable };
    }
    this.checkPointer("call", callee);
    const recorded = callee instanceof IRFunction ? signatures.get(callee) : undefined;
    if (type) return { callee, name: recorded?.name, type, nonCopyable };
    if (recorded) return { callee, ...recorded };
    return refuse(b, 'call: the callee has no C signature. Give the option "type", as in { type: "int (*)(int)" }');
  }

  private missing(kind: string, name: string, tables: readonly ReadonlyMap<string, unknown>[]): never {
    const { functions, variables, enumConstants, macros, typedefs, unusable } = this.header;
    const error = unusable.get(name);
    if (error && kind === "constant") throw error;
    const others = { function: functions, variable: variables, constant: enumConstants, macro: macros, type: typedefs };
    const [actual] = Object.entries(others).find(([, table]) => table.has(name)) ?? (error ? ["macro"] : []);
    const hint = actual
      ? ` It is a ${actual}.`
      : didYouMean(
          String(name),
          tables.flatMap((table) => [...table.keys()]),
        );
    throw new UsageError(`The C declarations have no ${kind} "${name}".${hint}`);
  }
}

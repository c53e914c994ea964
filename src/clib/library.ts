import { refuse, temporary, withoutAtomic } from "../abi/emit/memory.ts";
import { valueType } from "../abi/ir-types.ts";
import { Builder } from "../build/builder.ts";
import type { Module } from "../build/module.ts";
import { scopeAlloca } from "../build/scopes/lifetimes.ts";
import { checkCType } from "../c/constructors.ts";
import type { CFunctionDeclaration, CHeader } from "../c/header.ts";
import { alignOf, sizeOf } from "../c/layout.ts";
import { offsetOf } from "../c/members.ts";
import type { ParsedHeader } from "../c/parse/parsed-header.ts";
import { spell } from "../c/spell.ts";
import { type CFunctionType, type CType, isRecord } from "../c/types.ts";
import { CWriteBack, OWNERSHIPS, type WriteBackOptions } from "../interop/functions/arc.ts";
import type { CCallOptions } from "../interop/functions/call.ts";
import { declareFunction } from "../interop/functions/declare.ts";
import { type CBody, type CDefineOptions, emitReturn } from "../interop/functions/define.ts";
import { checkNullChecks, type NullChecks } from "../interop/functions/null-checks.ts";
import { receivedSizes } from "../interop/functions/object-size.ts";
import { vaArg, vaCopy, vaEnd, vaStart } from "../interop/functions/variadic.ts";
import { hasCustomCode, hasPart, initialize } from "../interop/objects/initializers.ts";
import { type CInitializer, type CInput, CTypedValue, isObjectType, toScalar } from "../interop/objects/inputs.ts";
import { withDerivedType } from "../interop/objects/known-types.ts";
import { addMacroNames } from "../interop/objects/macro-names.ts";
import { CObject, type CValue } from "../interop/objects/object.ts";
import { routeTo } from "../interop/objects/paths.ts";
import { describeArgument } from "../ir/arguments.ts";
import { checkAlignment } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { GlobalVariable } from "../ir/globals.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type IntegerType, type PointerType, ptr } from "../ir/types.ts";
import { type AnyType, type Constant, Value, type ValueOf } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import type { Target } from "../target/target.ts";
import { Calls, signatureIn, typedResult } from "./calls.ts";
import { CodeGenerator } from "./codegen/index.ts";
import { Functions } from "./functions.ts";
import type { ImportCOptions } from "./import.ts";
import type { CMacroArgument } from "./macro-arguments.ts";
import { Macros } from "./macros.ts";
import { Names } from "./names.ts";
import { type CGlobalOptions, Variables } from "./variables.ts";

const CALL_OPTIONS = ["type", "unwind", "into", "tail", "name", "nullChecks", "retainResult"];
const SYMBOL_OPTIONS = ["linkage", "visibility", "dllStorage", "unnamedAddr", "dsoLocal", "section", "comdat", "align"];
const DEFINE_OPTIONS = ["type", "attributes", "personality", "nullChecks", "autoreleaseResult", ...SYMBOL_OPTIONS];
const FIRST_VALUE = "alloca: the first value";
const NO_OPTIONS: CCallOptions = {};

/**
 * A C header imported into one module. `importC` creates one. A name means what it would mean in C after the whole
 * header, macros included. Wherever a method takes a C type, it also takes the type's name as text.
 */
export class CLibrary {
  /** The module that it adds to. */
  readonly module: Module;
  /** The declarations that it was given. */
  readonly header: CHeader;
  private readonly target: Target;
  private readonly nonCopyable: readonly CType[];
  private readonly nullChecks: NullChecks | undefined;
  private readonly types = new Map<string, CType>();
  private readonly names: Names;
  private readonly macros: Macros;
  private readonly functions: Functions;
  private readonly variables: Variables;
  private readonly calls: Calls;

  /** @internal */
  constructor(module: Module, header: ParsedHeader, options: ImportCOptions) {
    this.module = module;
    this.header = header;
    this.target = module.target as Target;
    this.nullChecks = options.nullChecks;
    const { nonCopyable: written = [] } = options;
    if (!Array.isArray(written)) throw new UsageError('The "nonCopyable" option takes an array of C types.');
    const nonCopyable = written.map((type) => this.type(type));
    const scalar = nonCopyable.find((type) => !isRecord(type));
    if (scalar) throw new UsageError(`Only a struct or union can be non-copyable, not '${spell(scalar)}'.`);

    const names = new Names(header);
    const generator = new CodeGenerator(module, header.scope, { nonCopyable });
    const context = { module, header, names, generator, nonCopyable };
    this.nonCopyable = nonCopyable;
    this.names = names;
    this.macros = new Macros(header, generator);
    this.functions = new Functions(context);
    this.variables = new Variables(context, this.macros);
    this.calls = new Calls(context, this.functions, this.variables, this.macros);
    addMacroNames(module, {
      memberPath: (name) => names.memberPath(name),
      initializer: (name) => (names.meaningOf(name).objectMacro ? this.initializer(name) : undefined),
    });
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
    const own = this.type(type);
    const words = typeof path === "string" ? routeTo(own, path, this.module).words : [path];
    return offsetOf(own, words.join(".").replaceAll(".[", "["), this.target);
  }

  /**
   * An enum constant, a `static const` variable or a macro, as an IR constant that keeps its C type. A string is
   * returned as its address. A record, or a list in braces, is returned as an initialiser, which can be passed wherever
   * C accepts one.
   * @example libc.call(b, "malloc", [libc.constant("BUFSIZ")])
   */
  constant(name: string): Constant {
    return this.variables.constant(name) as Constant;
  }

  /**
   * A macro that initialises an object, with its arguments if it takes any. Give it to `alloca`, `global` or `set`.
   * @example libc.alloca(b, "pthread_mutex_t", libc.initializer("PTHREAD_MUTEX_INITIALIZER"))
   */
  initializer(name: string, args?: readonly CMacroArgument[]): CInitializer {
    const { objectMacro, functionMacro } = this.names.meaningOf(name);
    const macro = functionMacro ?? objectMacro;
    if (!macro) throw this.names.missing("macro", name);
    return this.macros.initializer(macro, args && this.checkArguments("initializer", args));
  }

  /** A function, declared on first use. A static or inline one is defined too. As a value it is the function's address. */
  function(name: string): IRFunction {
    return this.functions.get(name).callee;
  }

  /** @internal Declares one of the header's functions as it is, with no body, whatever macro has its name. */
  symbolFor(declaration: CFunctionDeclaration): IRFunction {
    return declareFunction(this.module, declaration, this.nonCopyable);
  }

  /** A variable as a global of the module, declared on first use. A static one is defined too. */
  global(name: string): GlobalVariable;
  /**
   * Defines a global object. `initial` is as for {@link alloca}, but made of constants. An array may leave out its length.
   * @example libc.global("timeout", "const struct timespec", { tv_sec: 5 }, { linkage: "internal" })
   */
  global(name: string, type: CType | string, initial: CInput, options?: CGlobalOptions): GlobalVariable;
  global(name: string, type?: CType | string, initial?: CInput, options: CGlobalOptions = {}): GlobalVariable {
    if (type === undefined) return this.variables.global(name).global;
    if (initial === undefined)
      throw new UsageError("global takes an initial value after the type. Use {} to zero-initialise a record.");
    checkOptions("global", options, SYMBOL_OPTIONS);
    return this.variables.define(name, this.type(type), initial, options);
  }

  /**
   * A variable as an object, or the object that a macro such as `errno` expands to. Pass `args` for a function-like
   * macro. If the macro is not an lvalue, the object is read-only.
   * @example libc.call(b, "fputs", ["hello\n", libc.variable(b, "stderr").get()])
   */
  variable(b: Builder, name: string, args?: readonly CMacroArgument[]): CObject {
    this.checkBuilder("variable", b);
    return this.variables.object(b, name, args && this.checkArguments("variable", args));
  }

  /**
   * Declares a function that no header has. It can then be called and defined by name.
   * @example libc.declare("cos", c.function(c.double, [c.double]))
   */
  declare(name: string, type: CType | string): IRFunction {
    return this.functions.declare(name, this.signature("declare", type));
  }

  /**
   * Calls a C function or a function-like macro. The callee is a name, a function with a C signature, a function
   * pointer that came from C, or any pointer together with the option `type`.
   * @example libc.call(b, "printf", ["%d\n", libc.call(b, "div", [17, n]).get("rem")])
   */
  call(
    b: Builder,
    callee: string | ValueOf<PointerType> | CObject,
    args: readonly CMacroArgument[] = [],
    options: CCallOptions = NO_OPTIONS,
  ): CValue {
    this.checkBuilder("call", b);
    if (!Array.isArray(args))
      refuse(b, `call: the arguments go in an array, but it was given ${describeArgument(args)}`);
    if (typeof callee !== "string" && !(callee instanceof CObject)) this.checkPointer("call", callee);
    if (options !== NO_OPTIONS) {
      if (typeof options !== "object")
        refuse(b, `call: its last argument is options, but is ${describeArgument(options)}`);
      checkOptions("call", options, CALL_OPTIONS);
      checkNullChecks("call", options.nullChecks);
      if (options.tail !== undefined) checkChoice("tail marker", options.tail, ["tail", "musttail", "notail"]);
    }
    const type = options.type === undefined ? undefined : this.signature("call", options.type);
    const { nullChecks = this.nullChecks } = options;
    return this.calls.emit(b, callee, args, type, nullChecks === undefined ? options : { ...options, nullChecks });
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
      throw new UsageError("define takes a name, then optionally a signature or options, and then a body.");
    const options: CDefineOptions =
      typeof given === "string" || "kind" in given ? { type: given as CType | string } : given;
    checkOptions("define", options, DEFINE_OPTIONS);
    checkNullChecks("define", options.nullChecks);
    const { type, nullChecks = this.nullChecks } = options;
    const signature = type === undefined ? undefined : this.signature("define", type);
    return this.functions.define(name, signature, { ...options, nullChecks }, body);
  }

  /** Returns from a function that {@link define} made. */
  ret(b: Builder, value?: CInput): Instruction {
    this.checkBuilder("ret", b);
    return emitReturn(b, value);
  }

  /**
   * A new object on the stack. Without `initial` it is uninitialised; `{}` zero-initialises a record.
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

  /** The object that a pointer points to. It is assumed to have its type's alignment, unless `align` is given. */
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
   * Tags a value with its C type, so that it can be promoted for `...` or converted for a parameter, as C would.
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

  /** The hidden size argument that is passed with a `pass_object_size` parameter of a definition. */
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
    return typedResult(vaArg(b, list, own, this.nonCopyable), own, this.target);
  }

  /** C's `va_copy`: a new `va_list` at the same position as `list`. */
  vaCopy(b: Builder, list: CObject): CObject {
    this.checkBuilder("vaCopy", b);
    return vaCopy(b, list);
  }

  /** Ends the use of a list from `vaStart` or `vaCopy`. */
  vaEnd(b: Builder, list: CObject): void {
    this.checkBuilder("vaEnd", b);
    vaEnd(b, list);
  }

  private checkArguments(operation: string, args: readonly CMacroArgument[]): readonly CMacroArgument[] {
    if (Array.isArray(args)) return args;
    throw new UsageError(`${operation} takes a macro's arguments in an array, not ${describeArgument(args)}.`);
  }

  private checkBuilder(operation: string, b: Builder): void {
    if (!(b instanceof Builder))
      throw new UsageError(`${operation} takes the builder first, not ${describeArgument(b)}.`);
    if (b.module !== this.module)
      throw new UsageError(`${operation}: the builder is in another module. Use importC on that one.`);
  }

  private checkPointer(operation: string, address: Value): void {
    if (address instanceof Value && address.type === ptr) return;
    const fix = address instanceof CObject ? " Give the object's address, or its value with get()." : "";
    throw new UsageError(`${operation} needs a pointer, but was given ${describeArgument(address)}.${fix}`);
  }

  private signature(operation: string, given: CType | string): CFunctionType {
    return signatureIn(operation, this.type(given));
  }
}

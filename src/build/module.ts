import { describeArgument, refuseArgument } from "../ir/arguments.ts";
import { DataLayout } from "../ir/data-layout.ts";
import { IRFunction } from "../ir/function.ts";
import { GlobalAlias, GlobalIFunc, GlobalObject, GlobalValue, type GlobalVariable } from "../ir/globals.ts";
import { resolveIntrinsic } from "../ir/intrinsics/index.ts";
import { FLAG_BEHAVIORS, IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import { sameNameHint } from "../ir/type-spelling.ts";
import { type FunctionType, i8, type Type } from "../ir/types.ts";
import { hasUses } from "../ir/uses.ts";
import { type AnyType, Constant } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { decodeText } from "../support/text.ts";
import { getTarget, type Target } from "../target/target.ts";
import { collectText, type PrintOptions, printModule } from "../text/print/print.ts";
import { addToList, type ConstructorOptions } from "./constructors.ts";
import {
  applySymbolOptions,
  type FunctionOptions,
  functionOptions,
  makeFunction,
  makeVariable,
  SYMBOL_KEYS,
  type SymbolOptions,
  signatureOf,
  type VariableOptions,
} from "./declarations.ts";
import { addMissingDefaults } from "./defaults.ts";
import { type Body, fillFunction } from "./definition.ts";
import { stringConstant } from "./strings.ts";

/** Options of a new module. */
export interface ModuleOptions {
  /** The target to compile for. Without one the module has LLVM's default data layout, and cannot call C. */
  target?: string | Target;
  /** The file that it was compiled from. Defaults to the module's name. */
  sourceFilename?: string;
}

/**
 * A unit of LLVM IR: functions, variables and metadata.
 * @example
 * const module = new Module("demo", { target: "x86_64-linux-gnu" });
 * module.define("twice", { returns: i32, params: { n: i32 } }, (b, n) => b.ret(b.mul(n, 2)));
 */
export class Module extends IRModule {
  readonly #strings = new Map<string, GlobalVariable>();
  readonly #intrinsics = new Map<string, IRFunction>();

  constructor(name = "module", options: ModuleOptions = {}) {
    super(name);
    if (typeof name !== "string")
      throw new UsageError(`A module's name must be a string, not ${describeArgument(name)}.`);
    checkOptions("A module", options, ["target", "sourceFilename"]);
    this.sourceFilename = options.sourceFilename ?? name;
    if (options.target !== undefined) this.setTarget(options.target);
  }

  /**
   * Sets its triple, data layout and the module flags that a target needs. Functions that were built with no target get
   * the target's attributes; nothing else that is already built changes.
   */
  setTarget(spec: string | Target): void {
    const target = getTarget(spec);
    this.chosenTarget = target;
    this.triple = target.triple;
    this.dataLayout = new DataLayout(target.dataLayout);
    for (const { key, value, behavior } of target.moduleFlags) this.setFlag(key, value, FLAG_BEHAVIORS[behavior - 1]);
    addMissingDefaults(this);
  }

  /**
   * Declares a function: one from another module, or one to define later with {@link define}.
   * @example const puts = module.declare("puts", { returns: i32, params: [ptr] });
   */
  declare<R extends Type = AnyType>(name: string, signature: FunctionOptions<R> | FunctionType<R> = {}): IRFunction<R> {
    return this.adopt(makeFunction(this, name, signature));
  }

  /**
   * Defines a function: `body` gets a builder at the entry block, and the parameters. It completes a declaration of the
   * same name and type, if there is one. A void function gets its final `ret` automatically. If `body` throws, the
   * module is left without the definition, and an earlier declaration stays as it was.
   * @example module.define("max", { returns: i32, params: [i32, i32] }, (b, x, y) => b.ret(b.intrinsic("smax", [x, y])));
   */
  define<R extends Type = AnyType>(
    name: string,
    signature: FunctionOptions<R> | FunctionType<R>,
    body: Body,
  ): IRFunction<R>;
  /** Defines the body of a function that was declared earlier. */
  define<R extends Type = AnyType>(declared: IRFunction<R>, body: Body): IRFunction<R>;
  define(subject: string | IRFunction, signature: FunctionOptions | FunctionType | Body, body?: Body): IRFunction {
    const emit = subject instanceof IRFunction ? signature : body;
    if (typeof emit !== "function") {
      throw new UsageError("define takes a name, a signature and a body; or a declared function and a body.");
    }
    if (subject instanceof IRFunction) return fillFunction(this, subject, emit);
    const options = functionOptions(signature as FunctionOptions | FunctionType);
    const isNew = this.getFunction(subject) === undefined;
    const newComdat =
      typeof options.comdat === "string" && !this.comdats.has(options.comdat) ? options.comdat : undefined;
    const fn = this.getOrDeclare(subject, options);
    try {
      return fillFunction(this, fn, emit, isNew ? undefined : options);
    } catch (error) {
      if (isNew && !hasUses(fn)) this.disown(fn);
      const joins = (global: GlobalValue): boolean =>
        global instanceof GlobalObject && global.comdat?.name === newComdat;
      if (newComdat !== undefined && !this.globals.some(joins)) this.comdats.delete(newComdat);
      throw error;
    }
  }

  /**
   * Returns the function with this name, and declares it if there is none. An existing function must have the same
   * type.
   */
  getOrDeclare<R extends Type = AnyType>(
    name: string,
    signature: FunctionOptions<R> | FunctionType<R> = {},
  ): IRFunction<R> {
    const known = this.getFunction(name);
    if (known === undefined) return this.declare(name, signature);
    const wanted = signatureOf(functionOptions(signature));
    if (known.functionType === wanted) return known;
    throw new UsageError(
      `@${spellName(name)} is needed as ${wanted}, but the module has it as ${known.functionType}${sameNameHint(known.functionType, wanted)}.`,
    );
  }

  /** The overload of a target-independent intrinsic that takes these arguments, declared on first use. */
  declareIntrinsic(name: string, argumentTypes: readonly Type[], returns?: Type): IRFunction {
    const key = `${name} ${returns?.id} ${argumentTypes.map((type) => type.id).join()}`;
    let intrinsic = this.#intrinsics.get(key);
    if (intrinsic === undefined || !this.owns(intrinsic)) {
      const { name: symbol, type, attributes } = resolveIntrinsic(name, argumentTypes, returns);
      intrinsic = this.getOrDeclare(symbol, { type, attributes });
      this.#intrinsics.set(key, intrinsic);
    }
    return intrinsic;
  }

  /**
   * Adds a global variable.
   * @example const counter = module.variable("counter", i64, { initializer: 0, linkage: "internal" });
   */
  variable(name: string, type: Type, options: VariableOptions = {}): GlobalVariable {
    return this.adopt(makeVariable(this, name, type, options));
  }

  /** The address of a constant, NUL-terminated copy of some text. Equal strings share one global. */
  cString(text: string | Uint8Array): GlobalVariable {
    const key = text instanceof Uint8Array ? decodeText(text) : text;
    let string = this.#strings.get(key);
    if (string === undefined || !this.owns(string)) {
      const initializer = stringConstant(text);
      const options = {
        initializer,
        constant: true,
        linkage: "private",
        unnamedAddr: "unnamed_addr",
        align: 1,
      } as const;
      string = this.variable(this.uniqueName(".str"), initializer.type, options);
      this.#strings.set(key, string);
    }
    return string;
  }

  /** Registers a function with no parameters to run before `main`, or when its shared library is loaded. */
  addConstructor(fn: IRFunction, options: ConstructorOptions = {}): void {
    addToList(this, "addConstructor", fn, options);
  }

  /** Registers a function with no parameters to run when the program exits, or when its shared library is unloaded. */
  addDestructor(fn: IRFunction, options: ConstructorOptions = {}): void {
    addToList(this, "addDestructor", fn, options);
  }

  /**
   * Adds an alias for an address. `type` is the type of the value there, and defaults to the aliasee's value type if
   * that is a global, or else to `i8`.
   */
  alias(name: string, aliasee: Constant, options: SymbolOptions & { type?: Type } = {}): GlobalAlias {
    checkOptions("An alias", options, ["type", ...SYMBOL_KEYS]);
    if (!(aliasee instanceof Constant)) refuseArgument("alias", "a name and a constant pointer", aliasee);
    const type = options.type ?? (aliasee instanceof GlobalValue ? aliasee.valueType : i8);
    const alias = new GlobalAlias(this, name, type, aliasee.type.addressSpace ?? 0);
    applySymbolOptions(alias, options);
    alias.aliasee = aliasee;
    if (aliasee instanceof GlobalValue) alias.threadLocal = aliasee.threadLocal;
    return this.adopt(alias);
  }

  /** Adds a function of type `type` whose address `resolver` returns when the program is loaded. */
  ifunc(name: string, type: FunctionType, resolver: Constant, options: SymbolOptions = {}): GlobalIFunc {
    checkOptions("An ifunc", options, SYMBOL_KEYS);
    if (!(resolver instanceof Constant)) refuseArgument("ifunc", "a function as its resolver", resolver);
    const ifunc = new GlobalIFunc(this, name, type, resolver.type.addressSpace ?? 0);
    applySymbolOptions(ifunc, options);
    ifunc.resolver = resolver;
    return this.adopt(ifunc);
  }

  /**
   * The module as LLVM IR text. For a large module, `printModule` is faster.
   * @example module.toString({ llvm: 16 })
   */
  override toString(options?: PrintOptions): string {
    return collectText((sink) => printModule(this, sink, options));
  }
}

// Compiles a module into memory, and links it with JavaScript and with earlier modules.
import type { Module } from "../../build/module.ts";
import type { CHeader } from "../../c/header.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { IrsmithError, UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { getTarget } from "../../target/target.ts";
import { checkCLibraryCalls } from "../c-library-calls.ts";
import { checkLevel, checkModule, checkRunsOn, checkStrings, refuseTrampolines } from "../checks.ts";
import type { Level } from "../compiler.ts";
import type { Host } from "../host.ts";
import { hasOwnLibraries, wasmMachine } from "../wasm/machine.ts";
import { adapterModule } from "./adapters.ts";
import { Bindings } from "./bindings.ts";
import { readDeclarations } from "./declarations.ts";
import { checkDeclaration, type SymbolType, searchEarlier, symbolTypeOf } from "./earlier.ts";
import { addressIn, Jit, type JitFunctions, type Loaded, release } from "./jit.ts";
import type { Code, LoadRequest, Machine } from "./machine.ts";
import { engineInput, prepare } from "./prepare.ts";
import { declaredGlobals, definedGlobals } from "./symbols.ts";

/** The options of `jit`. */
export interface JitOptions {
  /**
   * The engine to use. By default the module's target determines it. With no target it is "jit", or "wasm" where there
   * is no libLLVM.
   */
  readonly engine?: "jit" | "wasm";
  /** The optimisation level. The default is 2. */
  readonly level?: Level;
  /** JavaScript functions, or addresses, for what the module declares. Any that it does not declare are ignored. */
  readonly imports?: Readonly<Record<string, JitFunctions[string] | bigint>>;
  /**
   * Earlier modules whose symbols this one may use, along with those that they use. The last in the list is searched
   * first.
   */
  readonly uses?: readonly Jit<unknown>[];
  /** What to link with: names as for `-l`, or paths of shared libraries, archives and object files. */
  readonly libraries?: readonly string[];
  /** C prototypes for functions that were not made with a C signature, such as those read from a file. */
  readonly declarations?: string | CHeader;
  /**
   * Cancels compiling on WebAssembly. The native JIT (ORC) compiles on this thread, and checks the signal only before
   * it starts.
   */
  readonly signal?: AbortSignal;
}

const JIT_OPTIONS = ["engine", "level", "imports", "uses", "libraries", "declarations", "signal"];

function chooseMachine(host: Host, module: Module, options: JitOptions): Machine {
  const byTarget = module.triple === "" ? undefined : getTarget(module.triple).family === "wasm" ? "wasm" : "jit";
  const engine = options.engine ?? byTarget ?? options.uses?.[0]?.engine;
  if (engine === "wasm") return wasmMachine(host);
  try {
    return host.nativeMachine();
  } catch (error) {
    if (engine === "jit" || !(error instanceof IrsmithError)) throw error;
    try {
      return wasmMachine(host);
    } catch (second) {
      if (second instanceof IrsmithError) second.message = `${error.message}\n${second.message}`;
      throw second;
    }
  }
}

function addImport(bindings: Bindings, global: GlobalValue, given: unknown): void {
  const { name } = global;
  const isFunction = global instanceof IRFunction;
  if (global.threadLocal) throw new UsageError(`"${name}" is thread-local, so one address cannot be imported for it.`);
  if (typeof given === "bigint" && given === BigInt.asUintN(64, given)) bindings.addAddress(name, given);
  else if (typeof given === "function" && isFunction) bindings.addImport(global, given as JitFunctions[string]);
  else throw new UsageError(`The import "${name}" must be ${isFunction ? "a function or " : ""}an address.`);
}

/** Tells `bindings` what crosses to and from JavaScript. Gives the types of what the module defines or imports. */
function bindSymbols(
  module: Module,
  bindings: Bindings,
  uses: readonly Loaded[],
  imports: object,
): Map<string, SymbolType> {
  const types = new Map<string, SymbolType>();
  const declared = declaredGlobals(module);
  for (const name of Object.keys(imports)) {
    const global = module.getGlobal(name);
    if (global?.isDeclaration === false && global.linkage !== "available_externally") {
      throw new UsageError(`"${name}" is both defined and imported.`);
    }
  }
  for (const global of declared) {
    const { name } = global;
    if (Object.hasOwn(imports, name)) {
      addImport(bindings, global, Reflect.get(imports, name));
      types.set(name, symbolTypeOf(global));
      continue;
    }
    const earlier = searchEarlier(uses, (loaded) => loaded.types.get(name));
    if (earlier) checkDeclaration(global, earlier);
  }
  for (const global of definedGlobals(module)) {
    types.set(global.name, symbolTypeOf(global));
    // An alias is called as the function behind it is.
    const func = global.kind === "alias" ? global.operand(0) : global;
    if (func instanceof IRFunction) bindings.addExport(global.name, func);
    else if (global.kind === "ifunc" && global.valueType.kind === "function") {
      bindings.addExport(global.name, new IRFunction(module, global.name, global.valueType, 0));
    }
  }
  return types;
}

/** Answers are remembered, since a REPL's chain of modules is long. */
function lookUpIn({ symbols }: Bindings, uses: readonly Loaded[]): LoadRequest["lookUp"] {
  const earlier = new Map<string, bigint | undefined>();
  return (name) => {
    if (symbols.has(name)) return symbols.get(name);
    if (!earlier.has(name))
      earlier.set(
        name,
        searchEarlier(uses, (loaded) => addressIn(loaded, name)),
      );
    return earlier.get(name);
  };
}

/** Reads the module for the last time. */
function requestFor(
  module: Module,
  machine: Machine,
  bindings: Bindings,
  uses: readonly Loaded[],
  options: JitOptions,
): LoadRequest {
  const level = checkLevel(options.level ?? 2);
  const libraries = [...checkStrings("libraries", options.libraries)];
  const supplies = (name: string) =>
    bindings.isImported(name) || searchEarlier(uses, (loaded) => loaded.types.get(name)) !== undefined;
  checkCLibraryCalls([module], machine.target.triple, { libraries, supplies });

  // The native engine asks its libraries what they define. WebAssembly's cannot be asked before they are linked.
  const hasUnknownLibraries = machine.engine === "wasm" && hasOwnLibraries(libraries);
  const { input, defined, declared } = prepare(module, machine, level, { isGiven: supplies, hasUnknownLibraries });
  const { adapters, adapterSymbols } = bindings;
  const adapterInputs =
    adapters.length === 0
      ? []
      : [engineInput(adapterModule(module, machine.target, adapters), machine, level, () => true)];
  return {
    units: [input, ...adapterInputs],
    defined: [...defined, ...adapterSymbols],
    declared: declared.filter((name) => !adapterSymbols.has(name)),
    lookUp: lookUpIn(bindings, uses),
    libraries,
    level,
    signal: options.signal,
  };
}

function checkJitOptions(options: JitOptions): void {
  checkOptions("jit", options, JIT_OPTIONS);
  const { engine, uses = [], imports = {} } = options;
  if (engine !== undefined) checkChoice("engine of jit", engine, ["jit", "wasm"]);
  if (!Array.isArray(uses) || !uses.every((item) => item instanceof Jit)) {
    throw new UsageError('The option "uses" takes an array of earlier results of jit.');
  }
  if (typeof imports !== "object" || imports === null) {
    throw new UsageError('The option "imports" takes an object, with a function or an address for each name.');
  }
}

/** All that reads the module or the options comes before the first `await`, so that the caller may go on editing them. */
export async function jitOn<F>(host: Host, module: Module, options: JitOptions): Promise<Jit<F>> {
  checkJitOptions(options);
  const { uses: earlier = [], declarations, imports = {}, signal } = options;
  checkModule("jit", module);
  refuseTrampolines(module, "in the JIT");
  const machine = chooseMachine(host, module, options);
  checkRunsOn(module, machine.target.triple, machine.engine);
  if (earlier.some(({ engine }) => engine !== machine.engine)) {
    throw new UsageError(`A module on the ${machine.engine} engine cannot use one on the other engine.`);
  }
  const header =
    declarations === undefined ? undefined : readDeclarations(declarations, module, module.target ?? machine.target);
  signal?.throwIfAborted();

  const uses: Loaded[] = earlier.map(({ loaded }) => loaded);
  for (const loaded of uses) loaded.holders++;
  const bindings = new Bindings(machine, header);
  let code: Code | undefined;
  try {
    const types = bindSymbols(module, bindings, uses, imports);
    const request = requestFor(module, machine, bindings, uses, options);
    await machine.start();
    bindings.openImports();
    code = await machine.load(request);
    const compiled = new Jit<F>(machine, { code, bindings, types, uses, holders: 1 });
    code.runConstructors();
    return compiled;
  } catch (error) {
    try {
      if (code) code.free(() => release(uses));
      else release(uses);
    } finally {
      bindings.release();
    }
    throw error;
  }
}

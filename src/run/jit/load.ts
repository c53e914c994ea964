// Compiles a module into memory, and links it with JavaScript and with earlier modules.
import type { Module } from "../../build/module.ts";
import type { CHeader } from "../../c/header.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { IrsmithError, UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { checkLevel, checkModule, checkRunsOn, checkStrings, refuseTrampolines } from "../checks.ts";
import type { Level } from "../compiler.ts";
import type { Host } from "../host.ts";
import { toolInput } from "../tool-input.ts";
import { isWasm } from "../triples.ts";
import { contentBytes } from "../wasm/bundled-compiler.ts";
import { createWasmMachine } from "../wasm/machine.ts";
import { Bindings } from "./bindings.ts";
import { type Definition, Jit, type JitFunctions, type Loaded, release } from "./jit.ts";
import type { Code, Machine } from "./machine.ts";
import { declaredGlobals, declaredSymbols, definedGlobals } from "./symbols.ts";

/** The options of `jit`. */
export interface JitOptions {
  /** By default the module's target decides. With none it is "jit", or "wasm" where there is no libLLVM. */
  readonly engine?: "jit" | "wasm";
  /** How hard to optimise. The default is 2. */
  readonly level?: Level;
  /** JavaScript functions, or addresses, for what the module declares. Any that it does not declare are ignored. */
  readonly imports?: Readonly<Record<string, JitFunctions[string] | bigint>>;
  /** Earlier modules whose symbols this one may use, along with those that they use. The last one comes first. */
  readonly uses?: readonly Jit<unknown>[];
  /** Shared libraries to call: names as for `-l`, or paths. On WebAssembly, position-independent objects or archives. */
  readonly libraries?: readonly string[];
  /** C prototypes for functions that were not made with a C signature, such as those read from a file. */
  readonly declarations?: string | CHeader;
  /** Cancels compiling on WebAssembly. ORC compiles in this thread, and heeds it only before it starts. */
  readonly signal?: AbortSignal;
}

const JIT_OPTIONS = ["engine", "level", "imports", "uses", "libraries", "declarations", "signal"];

const wasmMachines = new WeakMap<Host, Promise<Machine>>();

function wasmMachine(host: Host): Promise<Machine> {
  let machine = wasmMachines.get(host);
  if (!machine) {
    machine = createWasmMachine(host);
    machine.catch(() => wasmMachines.delete(host));
    wasmMachines.set(host, machine);
  }
  return machine;
}

async function chooseMachine(host: Host, module: Module, options: JitOptions): Promise<Machine> {
  const byTarget = module.triple === "" ? undefined : isWasm(module.triple) ? "wasm" : "jit";
  const engine = options.engine ?? byTarget ?? options.uses?.[0]?.engine;
  if (engine === "wasm") return wasmMachine(host);
  try {
    return host.nativeMachine();
  } catch (error) {
    if (engine === "jit" || !(error instanceof IrsmithError)) throw error;
    return wasmMachine(host).catch((second: Error) => {
      second.message = `${error.message}\n${second.message}`;
      throw second;
    });
  }
}

/** The definition that a name finds among earlier modules: the latest first, and each before those that it uses. */
function findEarlier(name: string, uses: readonly Loaded[]): Definition | undefined {
  const pending = [...uses];
  const seen = new Set<Loaded>();
  const direct = uses.findLast(({ definitions }) => definitions.has(name));
  if (direct) return direct.definitions.get(name);
  for (let loaded = pending.pop(); loaded; loaded = pending.pop()) {
    if (seen.has(loaded)) continue;
    seen.add(loaded);
    const found = loaded.definitions.get(name);
    if (found) return found;
    pending.push(...loaded.uses);
  }
  return undefined;
}

function checkSameType(global: GlobalValue, { type }: Definition): void {
  const involvesFunction = global.kind === "function" || type.kind === "function";
  if (!involvesFunction || String(type) === String(global.valueType)) return;
  throw new UsageError(`"${global.name}" is declared as ${global.valueType}, but an earlier module has it as ${type}.`);
}

/** Gives `bindings` what the module needs from outside, and returns the globals that `imports` provides. */
function resolveDeclarations(
  module: Module,
  bindings: Bindings,
  uses: readonly Loaded[],
  imports: JitOptions["imports"] = {},
) {
  const imported: GlobalValue[] = [];
  for (const name of Object.keys(imports)) {
    if (module.getGlobal(name)?.isDeclaration === false)
      throw new UsageError(`"${name}" is both defined and imported.`);
  }
  for (const global of declaredGlobals(module)) {
    const { name } = global;
    if (Object.hasOwn(imports, name)) {
      const given = imports[name];
      if (typeof given === "bigint") bindings.symbols.set(name, given);
      else if (typeof given === "function" && global.kind === "function")
        bindings.addImport(global as IRFunction, given);
      else
        throw new UsageError(
          `The import "${name}" must be ${global.kind === "function" ? "a function or " : ""}an address.`,
        );
      imported.push(global);
      continue;
    }
    const earlier = findEarlier(name, uses);
    if (!earlier) continue;
    checkSameType(global, earlier);
    bindings.symbols.set(name, earlier.address);
  }
  return imported;
}

async function compileUnits(machine: Machine, module: Module, bindings: Bindings, options: JitOptions): Promise<Code> {
  const modules = [module];
  if (bindings.adapters.length > 0) {
    const { adapterModule } = await import("./adapters.ts");
    modules.push(adapterModule(module, machine.target, bindings.adapters));
  }
  const adapterSymbols = new Set(bindings.adapterSymbols);
  options.signal?.throwIfAborted();
  return machine.load({
    units: modules.map((unit) => contentBytes(toolInput(unit, machine.llvm, machine.target.triple))),
    defined: [...definedGlobals(module).map(({ name }) => name), ...adapterSymbols],
    declared: declaredSymbols(module).filter(({ name }) => !adapterSymbols.has(name)),
    symbols: bindings.symbols,
    libraries: checkStrings("libraries", options.libraries),
    level: checkLevel(options.level ?? 2),
    signal: options.signal,
  });
}

export async function jitOn<F>(host: Host, module: Module, options: JitOptions): Promise<Jit<F>> {
  checkOptions("jit", options, JIT_OPTIONS);
  if (options.engine !== undefined) checkChoice("engine of jit", options.engine, ["jit", "wasm"]);
  const { uses: earlier = [], declarations } = options;
  if (!Array.isArray(earlier) || !earlier.every((item) => item instanceof Jit)) {
    throw new UsageError('The option "uses" takes an array of earlier results of jit.');
  }
  checkModule("jit", module);
  refuseTrampolines(module, "in the JIT");
  const machine = await chooseMachine(host, module, options);
  checkRunsOn(module, machine.target.triple, machine.engine);
  if (earlier.some(({ engine }) => engine !== machine.engine)) {
    throw new UsageError(`A module on the ${machine.engine} engine cannot use one on the other engine.`);
  }
  const header =
    declarations === undefined
      ? undefined
      : (await import("./declarations.ts")).readDeclarations(declarations, module, module.target ?? machine.target);

  const uses: Loaded[] = earlier.map(({ loaded }) => loaded);
  for (const loaded of uses) loaded.holders++;
  const bindings = new Bindings(machine, header);
  let code: Code | undefined;
  try {
    const imported = resolveDeclarations(module, bindings, uses, options.imports);
    const defined = definedGlobals(module);
    for (const global of defined) if (global.kind === "function") bindings.addExport(global as IRFunction);
    code = await compileUnits(machine, module, bindings, options);

    const definitions = new Map<string, Definition>();
    for (const { name, valueType } of [...defined, ...imported]) {
      const address = code.addresses.get(name) ?? bindings.symbols.get(name);
      if (address !== undefined) definitions.set(name, { address, type: valueType });
    }
    const compiled = new Jit<F>(machine, { code, bindings, definitions, uses, holders: 1 });
    code.runConstructors();
    return compiled;
  } catch (error) {
    code?.free();
    bindings.release();
    release(uses);
    throw error;
  }
}

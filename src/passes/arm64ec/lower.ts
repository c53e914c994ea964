// The arm64ec pass. Thunks and rows of the map come in LLVM's order, so that the object file is the same.

import { bundleOf, callHas } from "../../analysis/calls.ts";
import { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import { arrayType, structType } from "../../ir/compound-types.ts";
import { aggregateConstant } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { metadataTuple } from "../../ir/metadata.ts";
import { i32, ptr } from "../../ir/types.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { checkModule, rewriteCall } from "../calls.ts";
import { isLoweredForArm64EC } from "./lowered.ts";
import { helperName, isNativeName, MAP_KINDS, RUNTIME, SYMBOL_MAP, UNMANGLED_NAME } from "./names.ts";
import { registerCode } from "./shape.ts";
import { type Crossing, surveyModule } from "./survey.ts";
import {
  attachName,
  markAliases,
  markDefinitions,
  markPersonalities,
  nativeNameOf,
  type PatchableNames,
  splitPatchable,
} from "./symbols.ts";
import {
  addStandIn,
  type Direction,
  prepareModule,
  routeByCheck,
  routeByPatch,
  runtimePointer,
  THUNK_MAKERS,
  thunkName,
} from "./thunks.ts";

/** The result of `lowerArm64EC`. */
export interface Arm64ECReport {
  /**
   * The cases where the output matches LLVM's but will not work, such as two incompatible signatures that share a
   * thunk.
   */
  readonly warnings: readonly string[];
}

/** The value of the module flag `cfguard` that asks for checks, and not just for tables. */
const GUARD_CHECKS = 2;

class Lowering {
  readonly warnings = new Set<string>();
  private readonly module: Module;
  private readonly separates: boolean;
  private readonly rows: [from: GlobalValue, to: GlobalValue, kind: number][] = [];
  private readonly firstUsers = new Map<string, Crossing>();

  /** With `separates`, signatures that LLVM would give one thunk get one each if their registers differ. */
  constructor(module: Module, separates: boolean) {
    this.module = module;
    this.separates = separates;
  }

  run(): void {
    const { module } = this;
    const { entries, exits, indirectCalls, patchable } = surveyModule(module);
    for (const name of [RUNTIME.guardedCheck, RUNTIME.check, RUNTIME.dispatchPatchable]) runtimePointer(module, name);

    markAliases(module);
    markPersonalities(module);
    const aliases = new Map<IRFunction, PatchableNames>();
    for (const [fn, calls] of patchable) aliases.set(fn, splitPatchable(module, fn, calls));
    markDefinitions(module, entries.keys());

    const isGuarded = module.getFlag("cfguard") === GUARD_CHECKS;
    for (const [call, crossing] of indirectCalls) this.checkCall(call, crossing, isGuarded);
    for (const [fn, crossing] of entries) {
      this.rows.push([fn, this.thunk("entry", crossing), MAP_KINDS.entry]);
      if (isNativeName(fn.name)) continue;
      this.warnings.add(`${crossing.subject} cannot be read as a Microsoft C++ name, so it gets no Arm64EC symbol.`);
    }
    for (const [fn, crossing] of exits) {
      this.rows.push([aliases.get(fn)?.plain ?? fn, this.thunk("exit", crossing), MAP_KINDS.exit]);
      if (!aliases.has(fn) && fn.dllStorage !== "dllimport") this.addGuestExit(fn, crossing);
    }
    for (const [fn, names] of aliases) {
      const crossing = entries.get(fn);
      if (crossing !== undefined) this.addPatchCheck(fn, names, crossing);
    }
    this.addSymbolMap();
  }

  /** The thunk of a shape. One that the module has under that name is taken as it is. */
  private thunk(direction: Direction, crossing: Crossing): IRFunction {
    const { module } = this;
    let name = thunkName(direction, crossing.shape);
    const first = this.firstUsers.get(name) ?? crossing;
    this.firstUsers.set(name, first);
    const registers = registerCode(crossing.shape, module.dataLayout);
    if (registers !== registerCode(first.shape, module.dataLayout)) {
      this.warnings.add(
        `${crossing.subject} shares the thunk ${name} with ${first.subject}, as it does under LLVM, but uses other ` +
          "registers. Its values will be wrong in calls between x64 and Arm64 code. Let build add the thunks instead.",
      );
      if (this.separates) name += `$${registers}`;
    }
    return module.getFunction(name) ?? THUNK_MAKERS[direction](module, module.uniqueName(name), crossing.shape);
  }

  private checkCall(call: Instruction, crossing: Crossing, isGuarded: boolean): void {
    const { callee, bundles, block, previous, debugRecords } = call;
    const b = new Builder(this.module);
    b.positionBefore(call);
    b.location = call.location;
    b.funclet = bundleOf(call, "funclet")?.[0] as Instruction | undefined;
    const checker = isGuarded && !callHas(call, "guard_nocf") ? RUNTIME.guardedCheck : RUNTIME.check;
    const route = routeByCheck(b, checker, callee, this.thunk("exit", crossing));
    rewriteCall(call, { callee: route.callee, bundles: [...bundles, ...route.bundles] });

    // What a debugger should know at the call, it should know at the check.
    const start = previous?.next ?? block?.first;
    if (start !== undefined && debugRecords.length > 0) [start.debugRecords, call.debugRecords] = [debugRecords, []];
  }

  /** A call by name goes to the marked name. If no object defines that, the linker takes this stand-in for it. */
  private addGuestExit(fn: IRFunction, crossing: Crossing): void {
    const native = nativeNameOf(fn);
    if (native === undefined) return;
    const exitThunk = this.thunk("exit", crossing);
    const standIn = addStandIn(this.module, helperName(native, "$exit_thunk"), crossing.shape, (b) =>
      routeByCheck(b, RUNTIME.check, fn, exitThunk),
    );
    attachName(standIn, UNMANGLED_NAME, fn.name);
    attachName(standIn, "arm64ec_ecmangled_name", native);
    fn.setMetadata("arm64ec_hasguestexit", metadataTuple([]));
    this.rows.push([standIn, fn, MAP_KINDS.guestExit]);
  }

  private addPatchCheck(fn: IRFunction, { plain, native }: PatchableNames, crossing: Crossing): void {
    const standIn = addStandIn(this.module, helperName(native.name, "$hybpatch_thunk"), crossing.shape, (b) =>
      routeByPatch(b, plain, this.thunk("exit", crossing), fn),
    );
    native.aliasee = standIn;
    this.rows.push([standIn, plain, MAP_KINDS.guestExit]);
  }

  private addSymbolMap(): void {
    if (this.rows.length === 0) return;
    const row = structType([ptr, ptr, i32]);
    const type = arrayType(row, this.rows.length);
    const initializer = aggregateConstant(
      type,
      this.rows.map((fields) => aggregateConstant(row, fields)),
    );
    this.module.variable(SYMBOL_MAP, type, { initializer });
  }
}

/**
 * Adds to an Arm64EC module the thunks and names through which it calls x64 code and is called by it, as LLVM 22's back
 * end would. `build` handles the result automatically. If you run `llc` yourself, pass
 * `-arm64ec-generate-thunks=false`, or it hangs.
 * @example for (const warning of lowerArm64EC(module).warnings) console.warn(warning);
 */
export function lowerArm64EC(module: Module): Arm64ECReport {
  prepareModule("The arm64ec pass", checkModule("lowerArm64EC", module));
  if (isLoweredForArm64EC(module)) throw new UsageError("The module has been through the arm64ec pass already.");
  const lowering = new Lowering(module, false);
  lowering.run();
  return { warnings: [...lowering.warnings] };
}

/** Whether LLVM's own pass would give one thunk to two signatures that use different registers. */
export function sharesThunksWrongly(module: Module): boolean {
  if (module.target?.arch !== "arm64ec" || isLoweredForArm64EC(module)) return false;
  const clashes = (crossings: readonly Crossing[]) => {
    const names = new Set(crossings.map(({ shape }) => shape.code));
    const forms = new Set(crossings.map(({ shape }) => `${shape.code} ${registerCode(shape, module.dataLayout)}`));
    return forms.size > names.size;
  };
  try {
    const { entries, exits, indirectCalls } = surveyModule(module);
    return clashes([...entries.values()]) || clashes([...exits.values(), ...indirectCalls.values()]);
  } catch (error) {
    // LLVM reports these itself, unless it optimises them away.
    if (error instanceof UnsupportedError) return false;
    throw error;
  }
}

/** The pass, but with a thunk for each of the signatures that LLVM's would confuse. */
export function lowerWithSeparateThunks(module: Module): void {
  new Lowering(module, true).run();
}

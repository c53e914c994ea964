// Thunks for one C signature, for code that no compiler sees: assembly, JITs and FFIs.

import { lower } from "../../abi/emit/signature.ts";
import type { Module } from "../../build/module.ts";
import { spell } from "../../c/spell.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import type { IRFunction } from "../../ir/function.ts";
import { spellName } from "../../ir/spelling.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { printable } from "../../support/printable.ts";
import { getTarget } from "../../target/target.ts";
import { checkModule } from "../calls.ts";
import { refineByCTypes } from "./c-slots.ts";
import { helperName, isNativeName, MAP_KINDS, mangleArm64EC, RUNTIME, THUNK_SECTION } from "./names.ts";
import { registerCode, shapeOf } from "./shape.ts";
import { checkEnterable, type Direction, prepareModule, THUNK_MAKERS, thunkName } from "./thunks.ts";

/** Options of `addArm64ECEntryThunk` and `addArm64ECExitThunk`. */
export interface Arm64ECThunkOptions {
  /** Records that must not be copied bitwise, as for `classify`. */
  readonly nonCopyable?: readonly CType[];
  /** Also encodes the registers in the thunk's name, so that the linker never merges it with a different thunk. */
  readonly distinct?: boolean;
}

/** A thunk that was made on demand. */
export interface Arm64ECThunk {
  /** The thunk, in the module. */
  readonly function: IRFunction;
  /**
   * The assembly directives that associate the thunk with a function, given by its unmangled name. They leave the
   * current section unchanged.
   */
  assembly(name: string): string;
}

/** The registers of the thunks that were made here. */
const madeFor = new WeakMap<IRFunction, string>();

function addThunk(direction: Direction, module: Module, type: CFunctionType, options: Arm64ECThunkOptions): IRFunction {
  const operation = direction === "entry" ? "addArm64ECEntryThunk" : "addArm64ECExitThunk";
  checkOptions(operation, options, ["nonCopyable", "distinct"]);
  prepareModule(operation, checkModule(operation, module));
  const target = module.target ?? getTarget(module.triple);
  const lowered = lower(type, target, options.nonCopyable ?? []);
  const { prototype, attributes } = lowered;
  const subject = `'${spell(type)}'`;
  const shape = shapeOf(
    { functionType: prototype.type, attributes },
    module.dataLayout,
    subject,
    refineByCTypes(lowered, target),
  );
  if (direction === "entry") checkEnterable(shape, subject);

  const registers = registerCode(shape, module.dataLayout);
  const usualName = thunkName(direction, shape);
  const holder = module.getFunction(usualName);
  const isTaken = holder !== undefined && madeFor.get(holder) !== registers && /[sxv]/.test(registers);
  // LLVM gives a name such as m12 only to records of floats, whose thunks must not be taken for these.
  const isResized = [shape.result, ...shape.params].some(({ exactSize }) => exactSize !== undefined);
  const name = options.distinct || isTaken || isResized ? `${usualName}$${registers}` : usualName;
  const thunk = module.getFunction(name) ?? THUNK_MAKERS[direction](module, name, shape);
  madeFor.set(thunk, registers);
  return thunk;
}

function quoted(symbol: string): string {
  if (/["\\]/.test(symbol) || printable(symbol) !== symbol)
    throw new UsageError(`The name @${spellName(symbol)} cannot be written in assembly.`);
  return `"${symbol}"`;
}

function symbolsOf(name: string): { plain: string; native: string } {
  const native = mangleArm64EC(name);
  if (isNativeName(name)) throw new UsageError(`Give the function's plain name, not its Arm64EC symbol ${name}.`);
  return { plain: quoted(name), native: quoted(native) };
}

function weakAlias(from: string, to: string): string {
  return `  .weak_anti_dep ${from}\n  .set ${from}, ${to}\n`;
}

function mapRow(from: string, to: string, kind: number): string {
  return `  .pushsection .hybmp$x,"yi"\n  .symidx ${from}\n  .symidx ${to}\n  .word ${kind}\n  .popsection\n`;
}

/** The stand-in has the same code for every signature, since it leaves the argument registers alone. */
function exitAssembly(name: string, thunk: string): string {
  const { plain, native } = symbolsOf(name);
  const standIn = quoted(helperName(mangleArm64EC(name), "$exit_thunk"));
  const code = `  .pushsection ${THUNK_SECTION},"xr",discard,${standIn}
  .globl ${standIn}
  .p2align 2
${standIn}:
  .seh_proc ${standIn}
  str x30, [sp, #-16]!
  .seh_save_reg_x x30, 16
  .seh_endprologue
  adrp x11, ${plain}
  add x11, x11, :lo12:${plain}
  adrp x10, ${thunk}
  add x10, x10, :lo12:${thunk}
  adrp x9, ${RUNTIME.check}
  ldr x9, [x9, :lo12:${RUNTIME.check}]
  blr x9
  .seh_startepilogue
  ldr x30, [sp], #16
  .seh_save_reg_x x30, 16
  .seh_endepilogue
  br x11
  .seh_endproc
  .popsection
`;
  const aliases = weakAlias(plain, native) + weakAlias(native, standIn);
  return code + aliases + mapRow(plain, thunk, MAP_KINDS.exit) + mapRow(standIn, plain, MAP_KINDS.guestExit);
}

/**
 * Adds the thunk through which x64 code calls native functions of a C type. Its assembly goes after a function that is
 * labelled with its `mangleArm64EC` name, in a COMDAT section of its own.
 * @example const lines = addArm64ECEntryThunk(module, c.function(c.int, [c.int])).assembly("twice");
 */
export function addArm64ECEntryThunk(
  module: Module,
  type: CFunctionType,
  options: Arm64ECThunkOptions = {},
): Arm64ECThunk {
  const thunk = addThunk("entry", module, type, options);
  const assembly = (name: string): string => {
    const { plain, native } = symbolsOf(name);
    return weakAlias(plain, native) + mapRow(native, quoted(thunk.name), MAP_KINDS.entry);
  };
  return { function: thunk, assembly };
}

/**
 * Adds the thunk through which native code calls x64 functions of a C type. With its assembly, a branch to a function's
 * `mangleArm64EC` name reaches the function, whether it is native or x64 code.
 * @example const lines = addArm64ECExitThunk(module, c.function(c.int, [c.int])).assembly("abs");
 */
export function addArm64ECExitThunk(
  module: Module,
  type: CFunctionType,
  options: Arm64ECThunkOptions = {},
): Arm64ECThunk {
  const thunk = addThunk("exit", module, type, options);
  return { function: thunk, assembly: (name) => exitAssembly(name, quoted(thunk.name)) };
}

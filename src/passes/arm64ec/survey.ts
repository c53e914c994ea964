// Finds all that needs a thunk. It changes nothing, so a signature that is refused leaves the module as it was.
import { ControlFlowGraph } from "../../analysis/control-flow.ts";
import type { Module } from "../../build/module.ts";
import type { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { spellName } from "../../ir/spelling.ts";
import type { Type } from "../../ir/types.ts";
import { hasUses, type Use, usesOf } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { isBlockAddress, isDirectCall } from "../calls.ts";
import { isNativeName, mangleArm64EC, nativeName } from "./names.ts";
import { ARGUMENT_REGISTERS, type Shape, shapeOf } from "./shape.ts";
import { callsEmulator, checkEnterable, isThunkConvention } from "./thunks.ts";

export const PATCHABLE_SUFFIX = "$hp_target";

/** A function or a call that needs a thunk. */
export interface Crossing {
  readonly shape: Shape;
  /** Names it in a message. */
  readonly subject: string;
}

/** Each map is in the order in which its thunks are made. */
export interface Survey {
  /** Definitions that x64 code may call. */
  readonly entries: Map<IRFunction, Crossing>;
  /** Functions that are called by name, and may turn out to be x64 code. */
  readonly exits: Map<IRFunction, Crossing>;
  /** Calls whose target is not known. */
  readonly indirectCalls: Map<Instruction, Crossing>;
  /** Definitions that may be replaced at run time, with the calls of each. */
  readonly patchable: Map<IRFunction, Instruction[]>;
}

/** Intrinsics that make no code, so that a function named in one does not have its address taken. */
const ANNOTATIONS = /^llvm\.(assume$|(lifetime|invariant)\.(start|end)|objectsize|(ptr|var)\.annotation)/;

const isDefinedHere = (fn: IRFunction): boolean => !fn.isDeclaration && fn.linkage !== "available_externally";

function isPatchable(fn: IRFunction): boolean {
  if (!fn.attributes.function.has("hybrid_patchable") || fn.isLocal) return false;
  return !fn.name.endsWith(PATCHABLE_SUFFIX) && nativeName(fn.name) !== undefined;
}

function takesAddress(use: Use, fn: IRFunction, reachable: ReadonlySet<Block | undefined>): boolean {
  const { user } = use;
  if (!(user instanceof Instruction)) return !isBlockAddress(user);
  if (!reachable.has(user.block) || isDirectCall(use, fn)) return false;
  return !(user.isCall && user.callee instanceof IRFunction && ANNOTATIONS.test(user.callee.name));
}

function holdsShortFloat(type: Type): boolean {
  if (type.kind === "struct") return type.fields.some(holdsShortFloat);
  if (type.kind === "array" || (type.kind === "vector" && type.length === 1)) return holdsShortFloat(type.element);
  return type.kind === "float" && type.bits === 16;
}

/** The back end aborts on a 16-bit float that it has to move by the rules for variadic functions. */
function refuseShortFloats(values: readonly Value[], site: IRFunction | Instruction): void {
  const short = values.find(({ type }) => holdsShortFloat(type));
  if (short === undefined) return;
  throw new UnsupportedError(
    `On Arm64EC, LLVM cannot pass a ${short.type} to a variadic function, as ${describe(site)} needs. Pass a float instead.`,
  );
}

function describe(site: IRFunction | Instruction): string {
  return site instanceof IRFunction ? `@${spellName(site.name)}` : `a call ${site.block?.describePlace()}`;
}

export function surveyModule(module: Module): Survey {
  const survey: Survey = { entries: new Map(), exits: new Map(), indirectCalls: new Map(), patchable: new Map() };
  const crossing = (site: IRFunction | Instruction): Crossing => {
    const subject = describe(site);
    return { shape: shapeOf(site, module.dataLayout, subject), subject };
  };
  const noteCall = (call: Instruction): void => {
    const { callee } = call;
    if (callee.kind === "asm" || callsEmulator(call)) return;
    const named = callee instanceof IRFunction ? callee : undefined;
    if (call.functionType.variadic && !named?.name.startsWith("llvm.")) refuseShortFloats(call.args, call);
    const patchableCalls = named && survey.patchable.get(named);
    patchableCalls?.push(call);
    if (named === undefined || (patchableCalls === undefined && named.functionType !== call.functionType)) {
      if (!call.bundles.some(({ tag }) => tag === "cfguardtarget")) survey.indirectCalls.set(call, crossing(call));
    } else if (!survey.exits.has(named) && (patchableCalls !== undefined || isForeign(named))) {
      survey.exits.set(named, crossing(named));
    }
  };

  const definitions = module.functions.filter(isDefinedHere);
  for (const fn of definitions) if (isPatchable(fn)) survey.patchable.set(fn, []);

  // LLVM drops the blocks that cannot be reached before it makes thunks.
  const graph = new ControlFlowGraph();
  const reachable = new Set<Block>();
  for (const fn of definitions) {
    if (fn.functionType.variadic) refuseShortFloats(fn.params.slice(ARGUMENT_REGISTERS).filter(hasUses), fn);
    graph.load(fn);
    for (const block of fn.blocks) {
      if (!graph.isReachable(block)) continue;
      reachable.add(block);
      if (!isThunkConvention(fn)) for (let at = block.first; at; at = at.next) if (at.isCall) noteCall(at);
    }
  }

  for (const fn of definitions) {
    if (isThunkConvention(fn) || (fn.isLocal && !usesOf(fn).some((use) => takesAddress(use, fn, reachable)))) continue;
    const entry = crossing(fn);
    checkEnterable(entry.shape, entry.subject);
    survey.entries.set(fn, entry);
  }
  return survey;
}

function isForeign(fn: IRFunction): boolean {
  if (isDefinedHere(fn) || fn.name.startsWith("llvm.")) return false;
  // Its stand-in is named after its native symbol, so a name that has none is refused now.
  if (fn.dllStorage !== "dllimport" && fn.name !== "" && !isNativeName(fn.name)) mangleArm64EC(fn.name);
  return true;
}

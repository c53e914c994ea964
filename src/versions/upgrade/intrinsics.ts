import { AttributeList, type SignatureAttributes } from "../../ir/attributes.ts";
import { functionType } from "../../ir/compound-types.ts";
import { CompoundConstant } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { findIntrinsic, matchIntrinsic, type ResolvedIntrinsic, resolveIntrinsic } from "../../ir/intrinsics/index.ts";
import { POINTER_SUFFIX_SINCE } from "../../ir/intrinsics/tables/history.ts";
import type { DebugRecord } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import type { Type } from "../../ir/types.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { Inserter } from "../inserter.ts";
import { isDebugIntrinsic, recordFor, replaceWithRecords } from "./debug-records.ts";
import {
  alignmentOf,
  allocaBehind,
  currentName,
  findChange,
  isLifetimeChange,
  needsNewCalls,
  type SignatureChange,
  upgradedAttributes,
  withLiteralResult,
  withoutRemoved,
} from "./old-intrinsics.ts";
import { findReplacement, type Replacement, type Site } from "./replaced-intrinsics.ts";

export type OnReplace = (made: object, original: object) => void;

const TARGET_INTRINSIC =
  /^llvm\.(aarch64|amdgcn|arm|bpf|dx|hexagon|loongarch|mips|nvvm|ppc|r600|riscv|s390|spv|ve|wasm|x86|xcore)\./;

/** Whether a name is among those of some target's own intrinsics, for which we have no tables. */
export function isTargetIntrinsicName(name: string): boolean {
  return TARGET_INTRINSIC.test(name);
}

/** Gives each declared intrinsic its present name, parameters and attributes, and its calls their present form. */
export function upgradeIntrinsics(module: IRModule, implicit: readonly IRFunction[], onReplace: OnReplace): void {
  const declared = module.functions.filter((fn) => fn.name.startsWith("llvm.") && fn.isDeclaration);
  const calls = findCalls(
    module,
    declared.filter((fn) => needsNewCalls(fn.name, fn.functionType)),
  );
  upgradeDebugIntrinsics(module, calls, onReplace);
  // LLVM upgrades an undeclared intrinsic as it declares it, which decides the order of the new declarations.
  const isImplicit = new Set(implicit);
  for (const fn of new Set([...implicit, ...declared])) {
    if (!module.owns(fn)) continue;
    if (isImplicit.has(fn)) module.adopt(fn);
    dropLaterSuffix(fn);
    const users = calls.byCallee.get(fn);
    if (users === undefined || isDebugIntrinsic(fn.name)) upgradeName(fn);
    else upgradeCalls(fn, users, onReplace);
  }
}

interface Calls {
  /** Only for the functions that nothing refers to but calls of the right type. Any other is left to the verifier. */
  readonly byCallee: Map<Value, Instruction[]>;
  readonly inOrder: Instruction[];
}

/** Walks the module once, since an index of its uses would cost as much as reading it did. */
function findCalls(module: IRModule, callees: readonly IRFunction[]): Calls {
  const byCallee = new Map<Value, Instruction[]>(
    callees.filter((fn) => fn.metadataUsers === null).map((fn) => [fn, []]),
  );
  const inOrder: Instruction[] = [];
  if (byCallee.size === 0) return { byCallee, inOrder };
  const constants = new Set<CompoundConstant>();
  const noteOtherUse = (value: Value | null | undefined): void => {
    if (value instanceof IRFunction) byCallee.delete(value);
    else if (value instanceof CompoundConstant) constants.add(value);
  };
  for (const global of module.globals) global.held.forEach(noteOtherUse);
  for (const fn of module.functions) {
    for (let block = fn.firstBlock; block; block = block.next) {
      for (let instruction = block.first; instruction; instruction = instruction.next) {
        const callee = instruction.info === OPCODES.call ? instruction.first : null;
        const users =
          callee instanceof IRFunction && callee.functionType === instruction.functionType
            ? byCallee.get(callee)
            : undefined;
        users?.push(instruction);
        if (users !== undefined) inOrder.push(instruction);
        for (let index = users ? 1 : 0, count = instruction.operandCount; index < count; index++)
          noteOtherUse(instruction.operandAt(index));
      }
    }
  }
  for (const constant of constants) constant.operands.forEach(noteOtherUse);
  return { byCallee, inOrder };
}

/** Text cannot have both debug intrinsics and records, so one call that cannot be a record keeps them all as calls. */
function upgradeDebugIntrinsics(module: IRModule, { byCallee, inOrder }: Calls, onReplace: OnReplace): void {
  const callees = module.functions.filter((fn) => isDebugIntrinsic(fn.name));
  if (!callees.every((fn) => byCallee.has(fn))) return;
  const records = new Map<Instruction, DebugRecord | null>();
  for (const call of inOrder) {
    if (!callees.includes(call.first as IRFunction)) continue;
    const record = recordFor(call);
    if (record === undefined) return;
    records.set(call, record);
  }
  for (const [call, record] of records) if (record !== null) onReplace(record, call);
  replaceWithRecords(records);
  for (const fn of callees) module.disown(fn);
}

/** Finds or adds a declaration. As in LLVM, a new one goes last, and pushes aside anything else that has its name. */
function declare(module: IRModule, { name, type, attributes }: Omit<ResolvedIntrinsic, "immediates">): IRFunction {
  const holder = module.getGlobal(name);
  if (holder instanceof IRFunction && holder.functionType === type) return holder;
  if (holder !== undefined) holder.name = module.uniqueName(`${name}.renamed`);
  const fn = module.adopt(new IRFunction(module, name, type, module.workingLayout.programAddressSpace));
  fn.attributes = attributes;
  return fn;
}

/** Whether a type's suffix depends on a numbering that LLVM keeps for each module. */
function hasUnnamedStruct(type: Type): boolean {
  if (type.kind === "struct" && type.name !== undefined) return type.name === "";
  return type.mentionsNamedStruct && type.parts.some(hasUnnamedStruct);
}

/** A suffix for a typed pointer or a vector of them, such as `.p0i8`. One with a struct's name can have dots in it. */
const TYPED_POINTER_SUFFIX = /\.((?:(?:nx)?v\d+)?p\d+)(?:(?:nx)?v\d+|p\d+|a\d+)*(?:i|b?f)\d+(?=\.|$)/g;

/** The name and attributes that a declaration has now. A target's own intrinsic only loses its typed pointers. */
function presentForm(fn: IRFunction): { name: string; attributes: SignatureAttributes } | undefined {
  const name = currentName(fn.name);
  if (!isTargetIntrinsicName(name)) return matchIntrinsic(name, fn.functionType);
  return { name: name.replace(TYPED_POINTER_SUFFIX, ".$1"), attributes: fn.attributes };
}

/** Takes off a suffix that the default version does not have yet. The declaration keeps its place. */
function dropLaterSuffix(fn: IRFunction): void {
  if (!fn.name.endsWith(".p0")) return;
  const name = fn.name.slice(0, -".p0".length);
  if (POINTER_SUFFIX_SINCE.has(findIntrinsic(name)?.name ?? "") && fn.module.getGlobal(name) === undefined)
    fn.name = name;
}

function upgradeName(fn: IRFunction): void {
  const { module } = fn;
  const match = presentForm(fn);
  if (match === undefined || hasUnnamedStruct(fn.functionType)) return;
  fn.attributes = match.attributes;
  if (match.name === fn.name) return;
  const holder = module.getGlobal(match.name);
  if (holder instanceof IRFunction && holder.functionType === fn.functionType && holder.type === fn.type) {
    replaceAllUses(fn, holder);
    module.disown(fn);
    return;
  }
  // The declaration stands in for the new one that LLVM would make, which saves finding its uses.
  if (holder !== undefined) holder.name = module.uniqueName(`${match.name}.renamed`);
  fn.name = match.name;
  fn.linkage = "external";
  fn.visibility = "default";
  fn.dsoLocal = false;
  fn.dllStorage = fn.unnamedAddr = fn.section = fn.align = undefined;
  fn.attachments = [];
  module.adopt(fn);
}

function upgradeCalls(old: IRFunction, calls: readonly Instruction[], onReplace: OnReplace): void {
  const { module, name } = old;
  const replacement = findReplacement(name, old.functionType);
  if (replacement !== undefined) {
    if (calls.every((call) => replacement.suits?.(call) ?? true)) replaceCalls(old, replacement, calls, onReplace);
    return;
  }
  const change = findChange(name, old.functionType);
  if (change !== undefined) {
    upgradeSignature(old, change, calls, onReplace);
    return;
  }
  module.disown(old);
  const callee = declare(module, withLiteralResult(name, old.functionType) as ResolvedIntrinsic);
  onReplace(callee, old);
  for (const call of calls) rebuildResult(call, callee, onReplace);
}

/** Puts what `build` adds in place of an old call, and what it gives in place of the call's result. */
function replaceCall(old: Instruction, onReplace: OnReplace, build: (inserter: Inserter) => Value | undefined): void {
  const inserter = new Inserter(old, (made) => {
    // Debug records stand before an instruction, so the first new one takes them over.
    if (old.debugRecords.length > 0) [made.debugRecords, old.debugRecords] = [old.debugRecords, []];
    onReplace(made, old);
  });
  const result = build(inserter);
  if (result !== undefined) replaceAllUses(old, result);
  old.detach();
}

function replaceCalls(
  old: IRFunction,
  { replace }: Replacement,
  calls: readonly Instruction[],
  onReplace: OnReplace,
): void {
  const { module } = old;
  module.disown(old);
  // From the last call, as LLVM goes, since that decides the order of the new declarations.
  for (const call of calls.toReversed()) {
    replaceCall(call, onReplace, (inserter) => {
      const callIntrinsic: Site["call"] = (name, returns, args) => {
        const types = args.map((argument): Type => argument.type);
        const callee = declare(module, resolveIntrinsic(name, types, returns));
        onReplace(callee, old);
        return inserter.call(callee, callee.functionType, args);
      };
      return replace({ inserter, call: callIntrinsic }, call);
    });
  }
}

/** Calls `callee` in place of an old call, and copies the fields of its result into the struct that the old one gave. */
function rebuildResult(old: Instruction, callee: IRFunction, onReplace: OnReplace): void {
  replaceCall(old, onReplace, (inserter) => {
    const call = inserter.call(callee, callee.functionType, old.args, old.attributes);
    let result: Value = old.type.poison();
    for (const [index, field] of call.type.parts.entries()) {
      const element = inserter.add("extractvalue", field, [call], [index]);
      result = inserter.add("insertvalue", old.type, [result, element], [index]);
    }
    return result;
  });
}

function upgradeSignature(
  old: IRFunction,
  change: SignatureChange,
  calls: readonly Instruction[],
  onReplace: OnReplace,
): void {
  const { module, name } = old;
  const { returns, params } = old.functionType;
  const added = change.added?.(params.length) ?? [];
  const resolve = (types: readonly Type[]): ResolvedIntrinsic | undefined =>
    matchIntrinsic(name, functionType(returns, types));
  const current = resolve([...withoutRemoved(change, params), ...added.map((value) => value.type)]);
  const alignments = current && calls.map((call) => alignmentOf(change, call, module.workingLayout));
  if (current === undefined || alignments === undefined || alignments.includes(undefined)) return;

  module.disown(old);
  const isLifetime = isLifetimeChange(change);
  // LLVM 22 also declares the marker for the type of the size, which nothing calls. Without it this is another module.
  const first = declare(module, isLifetime ? markerForSize(current, params[0]) : current);
  onReplace(first, old);
  // From the last call, as LLVM goes, since that decides the order of the markers for several address spaces.
  const callees = new Map<Type, IRFunction>();
  for (let index = calls.length - 1; index >= 0; index--) {
    const call = calls[index];
    const args = [...withoutRemoved(change, call.args), ...added];
    let callee = first;
    if (isLifetime) {
      const alloca = allocaBehind(args[0]);
      if (alloca === undefined) {
        call.detach();
        continue;
      }
      args[0] = alloca;
      callee = callees.get(alloca.type) ?? declare(module, resolve([alloca.type]) as ResolvedIntrinsic);
      callees.set(alloca.type, callee);
    }
    redirect(call, callee, args, change, alignments[index] as number);
  }
}

function markerForSize(marker: ResolvedIntrinsic, size: Type): Omit<ResolvedIntrinsic, "immediates"> {
  const name = marker.name.replace(/p\d+$/, String(size));
  return {
    name,
    type: functionType(marker.type.returns, [size]),
    attributes: { function: {}, result: {}, params: [] },
  };
}

function redirect(call: Instruction, callee: IRFunction, args: Value[], change: SignatureChange, align: number): void {
  const { site } = call;
  call.detail = {
    functionType: callee.functionType,
    argumentCount: args.length,
    callingConvention: "ccc",
    attributes: change.aligned ? upgradedAttributes(change, site.attributes, align) : AttributeList.empty,
    tail: change.keeps === "metadata" ? site.tail : undefined,
    bundles: [],
  };
  call.bits = 0;
  call.resetOperands([callee, ...args]);
  if (call.extras !== null && change.keeps !== "metadata") call.extras.attachments = [];
}

// Use lists. Maintaining them from the start would make building 85% slower, so a function's index of its local values,
// and a module's of its globals, are built on first use. From then on an edit only adds entries. Stale entries are
// detected and dropped when they are read, so every edit takes constant time.

import { UsageError } from "../support/errors.ts";
import { describeArgument, describeMismatch } from "./arguments.ts";
import type { Block } from "./block.ts";
import { CompoundConstant } from "./constants.ts";
import type { Argument, IRFunction } from "./function.ts";
import type { GlobalValue } from "./globals.ts";
import type { Instruction } from "./instruction.ts";
import { type DebugRecord, forEachHeldValue, MetadataValue, type ValueMetadata } from "./metadata.ts";
import type { IRModule } from "./module.ts";
import { flattenRecords } from "./record-list.ts";
import { spellName } from "./spelling.ts";
import { Constant, type User, Value } from "./value.ts";

/** A value whose uses can be listed. */
export type Usable = Instruction | Argument | Block | GlobalValue;

/** One operand of one user. */
export interface Use {
  /** An instruction, a global, or a constant that is itself in use. */
  readonly user: Value & User;
  /** Which of its operands. */
  readonly index: number;
}

export class UseIndex {
  readonly uses = new Map<Value, Use[]>();
  /** Debug records and metadata arguments that refer to local values. */
  readonly mentions = new Map<Value, ValueMetadata[]>();
}

function add<T>(table: Map<Value, T[]>, value: Value, entry: T): void {
  const entries = table.get(value);
  if (entries === undefined) table.set(value, [entry]);
  else entries.push(entry);
}

const isInstruction = (value: Value): value is Instruction => value.kind === "instruction";
const isGlobal = (value: Value): value is GlobalValue => "metadataUsers" in value;
const isLocal = (value: Value): value is Instruction | Argument | Block =>
  value.kind === "instruction" || value.kind === "argument" || value.kind === "block";

function noteConstantUse(index: UseIndex, use: Use, value: Value): void {
  if (value instanceof CompoundConstant) {
    const isNew = !index.uses.has(value);
    add(index.uses, value, use);
    if (!isNew) return;
    for (const [at, operand] of value.operands.entries()) noteConstantUse(index, { user: value, index: at }, operand);
  } else if (isGlobal(value) || value.kind === "block") add(index.uses, value, use);
}

/** Records in the indexes that exist that `value` has become an operand. */
export function noteUse(user: Instruction | GlobalValue, index: number, value: Value): void {
  if (!isInstruction(user)) {
    if (user.module.globalUses !== null) noteConstantUse(user.module.globalUses, { user, index }, value);
    return;
  }
  const owner = user.block?.function;
  if (owner === undefined || owner.localUses === null) return;
  const { uses, mentions } = owner.localUses;
  if (isLocal(value)) add(uses, value, { user, index });
  else if (value instanceof MetadataValue) forEachHeldValue(value.metadata, (held) => add(mentions, held.value, held));
  else if (owner.module.globalUses !== null) noteConstantUse(owner.module.globalUses, { user, index }, value);
}

/** Records in the indexes that exist all that an instruction refers to. */
export function noteOperands(instruction: Instruction): void {
  const owner = instruction.block?.function;
  if (owner === undefined || owner.localUses === null) return;
  for (let index = 0, count = instruction.operandCount; index < count; index++) {
    noteUse(instruction, index, instruction.operand(index));
  }
  for (const record of instruction.debugRecords) noteRecord(owner, record);
}

/** Records in a function's index, if that exists, the values that one of its debug records mentions. */
export function noteRecord(owner: IRFunction, record: DebugRecord): void {
  const mentions = owner.localUses?.mentions;
  if (mentions === undefined) return;
  for (const operand of record.operands) forEachHeldValue(operand, (held) => add(mentions, held.value, held));
}

function indexFunction(owner: IRFunction): UseIndex {
  const index = new UseIndex();
  owner.localUses = index;
  for (let block = owner.firstBlock; block; block = block.next) {
    for (let instruction = block.first; instruction; instruction = instruction.next) noteOperands(instruction);
    for (const record of flattenRecords(block.trailingRecords ?? [])) noteRecord(owner, record);
  }
  return index;
}

/** Records all that a global refers to, once its module has an index. */
export function noteGlobal(global: GlobalValue): void {
  for (const [index, operand] of global.held.entries()) {
    if (operand !== undefined) noteUse(global, index, operand);
  }
  if (global.kind === "function") indexFunction(global as IRFunction);
}

function moduleIndex(module: IRModule): UseIndex {
  if (module.globalUses === null) {
    module.globalUses = new UseIndex();
    for (const global of module.globals) noteGlobal(global);
  }
  return module.globalUses;
}

function localIndex(value: Instruction | Argument | Block): UseIndex {
  const owner = isInstruction(value) ? value.block?.function : value.function;
  if (owner === undefined) throw new UsageError("An instruction that is not in a block has no list of uses.");
  owner.checkNotReleased();
  return owner.localUses ?? indexFunction(owner);
}

function checkValue(value: Value): void {
  if (!(value instanceof Value))
    throw new UsageError(`Only a value has uses, and ${describeArgument(value)} is not one.`);
}

/** The indexes that can hold uses of a value. A block's address is a constant, so its uses are the module's. */
function indexesOf(value: Usable): UseIndex[] {
  checkValue(value);
  if (isGlobal(value)) return [moduleIndex(value.module)];
  if (!isLocal(value))
    throw new UsageError(`Uses are not tracked for ${describeArgument(value)} that is a plain constant.`);
  const isAddressed = value.kind === "block" && value.function.hasBlockAddresses;
  return isAddressed ? [moduleIndex(value.function.module), localIndex(value)] : [localIndex(value)];
}

function isCurrent({ user, index }: Use, value: Value): boolean {
  return (isInstruction(user) ? user.operandAt(index) : user.operand(index)) === value;
}

function isLive(index: UseIndex, use: Use, value: Value): boolean {
  if (!isCurrent(use, value)) return false;
  const user: Value = use.user;
  if (isInstruction(user)) return user.block !== undefined;
  return isGlobal(user) ? user.module.owns(user) : hasLiveUse(index, user);
}

function hasLiveUse(index: UseIndex, value: Value): boolean {
  const uses = index.uses.get(value) ?? [];
  for (let at = uses.length - 1; at >= 0; at--) {
    if (isLive(index, uses[at], value)) return true;
    if (at === uses.length - 1 && !mayRevive(uses[at])) uses.pop();
  }
  return false;
}

/** A constant that nothing uses now can be used again, and its operands are not recorded a second time. */
function mayRevive(use: Use): boolean {
  return use.user instanceof CompoundConstant;
}

/** Whether anything uses a value. Debug info does not count. */
export function hasUses(value: Usable): boolean {
  return indexesOf(value).some((index) => hasLiveUse(index, value)) || (isGlobal(value) && value.isStreamed);
}

/** Every use of a value. Debug info does not count. Throws once a `ModuleStream` has written one of the uses. */
export function usesOf(value: Usable): Use[] {
  checkValue(value);
  if (isGlobal(value)) value.checkNotStreamed("list or update the uses of");
  return indexesOf(value).flatMap((index) => {
    const seen = new Map<User, Set<number>>();
    const isFirst = ({ user, index: at }: Use): boolean => {
      const indices = seen.get(user) ?? new Set();
      seen.set(user, indices);
      return indices.size < indices.add(at).size;
    };
    const kept = (index.uses.get(value) ?? []).filter(
      (use) => (mayRevive(use) || isLive(index, use, value)) && isFirst(use),
    );
    index.uses.set(value, kept);
    return kept.filter((use) => isLive(index, use, value));
  });
}

/**
 * Replaces all uses of `value` with `replacement`, including those in debug info (LLVM's RAUW). The time is linear in
 * the number of uses.
 * @example replaceAllUses(sum, sum.operand(0)); sum.erase();
 */
export function replaceAllUses(value: Usable, replacement: Value): void {
  checkValue(value);
  if (!(replacement instanceof Value) || replacement.type !== value.type) {
    throw new UsageError(
      `replaceAllUses: a value of type ${value.type} cannot become ${describeMismatch(replacement, value.type)}.`,
    );
  }
  if (isGlobal(value) && !(replacement instanceof Constant)) {
    throw new UsageError(`replaceAllUses: @${spellName(value.name)} is a constant, so only a constant can replace it.`);
  }
  if (replacement === value) return;
  if (isGlobal(value)) value.checkNotStreamed("replace");
  const within = new Set(replacement instanceof CompoundConstant ? [replacement] : []);
  for (const constant of within) {
    for (const operand of constant.operands) if (operand instanceof CompoundConstant) within.add(operand);
  }
  for (const index of indexesOf(value)) {
    const uses = index.uses.get(value) ?? [];
    index.uses.delete(value);
    for (const use of uses) {
      if (!isCurrent(use, value)) continue;
      if (!(use.user instanceof CompoundConstant)) use.user.setOperand(use.index, replacement);
      // A constant cannot contain itself, so a replacement made from the value goes on using it.
      else if (within.has(use.user)) add(index.uses, value, use);
      else {
        use.user.setOperand(use.index, replacement);
        noteConstantUse(index, use, replacement);
      }
    }
  }
  replaceInMetadata(value, replacement, within);
}

function replaceInMetadata(value: Usable, replacement: Value, untouched: ReadonlySet<Value>): void {
  const substitute = (held: Value): Value => {
    if (held instanceof CompoundConstant && !untouched.has(held)) {
      for (const [at, operand] of held.operands.entries()) held.setOperand(at, substitute(operand));
    }
    return held === value ? replacement : held;
  };
  if (isGlobal(value)) {
    const holders = value.metadataUsers ?? [];
    value.metadataUsers = null;
    for (const holder of holders) holder.retarget(substitute(holder.value));
    return;
  }
  const { mentions } = localIndex(value);
  for (const holder of mentions.get(value) ?? []) {
    if (holder.value !== value) continue;
    holder.retarget(replacement);
    add(mentions, replacement, holder);
  }
  mentions.delete(value);
}

/** Makes metadata that refers to a value, which is about to be erased, refer to poison. */
export function forgetInMetadata(value: Instruction | GlobalValue): void {
  if (value.type.kind !== "void") replaceInMetadata(value, value.type.poison(), new Set());
}

/** Refuses to go on erasing a value that has uses, other than those that go with it. */
export function checkUnused(value: Usable, goesWithIt: (user: Value & User, index: number) => boolean): void {
  if (value.type.kind === "void" || !hasUses(value)) return;
  const remaining = usesOf(value).filter(({ user, index }) => !goesWithIt(user, index));
  if (remaining.length === 0) return;
  const user: Value = remaining[0].user;
  const sigil = isGlobal(value) ? "@" : "%";
  const what =
    value.name === "" ? `this ${isInstruction(value) ? value.opcode : value.kind}` : sigil + spellName(value.name);
  const by = isInstruction(user)
    ? `${user.opcode} ${user.block?.describePlace()}`
    : isGlobal(user)
      ? `@${spellName(user.name)}`
      : "a constant";
  throw new UsageError(`Cannot erase ${what}: it is still used by ${by}. Call replaceAllUses first.`);
}

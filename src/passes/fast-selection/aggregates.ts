// Loads, stores and `insertvalue`s of small structs and arrays, field by field.
import type { Block } from "../../ir/block.ts";
import { constantElement } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { alignBits } from "../../ir/instruction-bits.ts";
import type { IRModule } from "../../ir/module.ts";
import { OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { i32, type Type, voidType } from "../../ir/types.ts";
import { hasUses, replaceAllUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";

const MOST_FIELDS = 64;

/** The indices that lead to a field, as for `extractvalue`. */
type Path = readonly number[];

const isAggregate = ({ kind }: Type) => kind === "struct" || kind === "array";
const partOf = (type: Type, index: number) => type.parts[type.kind === "struct" ? index : 0];
const knownPaths = new WeakMap<Type, readonly Path[] | undefined>();

function findPaths(type: Type): Path[] | undefined {
  if (type.kind === "target" || (type.kind === "vector" && type.scalable)) return undefined;
  if (!isAggregate(type)) return [[]];
  const count = type.kind === "array" ? type.length : type.parts.length;
  if (count > MOST_FIELDS) return undefined;
  const paths: Path[] = [];
  for (let index = 0; index < count; index++) {
    const inner = scalarPaths(partOf(type, index));
    if (inner === undefined || paths.length + inner.length > MOST_FIELDS) return undefined;
    for (const path of inner) paths.push([index, ...path]);
  }
  return paths;
}

/** The path of each scalar in a type, unless they are too many. */
function scalarPaths(type: Type): readonly Path[] | undefined {
  if (!knownPaths.has(type)) knownPaths.set(type, findPaths(type));
  return knownPaths.get(type);
}

const isPlainAccess = (access: Instruction) => !access.hasFlag("volatile") && access.ordering === undefined;
const isSmallAggregate = (type: Type) => isAggregate(type) && scalarPaths(type) !== undefined;

/** Whether it is an aggregate that FastISel cannot make, and whose fields can be had without it. */
function isAvoidable(value: Value): value is Instruction {
  if (!(value instanceof Instruction) || !isSmallAggregate(value.type)) return false;
  return value.info === OPCODES.insertvalue || (value.info === OPCODES.load && isPlainAccess(value));
}

export function isSplittable(instruction: Instruction): boolean {
  const { info } = instruction;
  if (info === OPCODES.store) return isSmallAggregate(instruction.operand(0).type) && isPlainAccess(instruction);
  if (info !== OPCODES.extractvalue || isAggregate(instruction.type)) return false;
  let whole = instruction.operand(0);
  while (whole instanceof Instruction && whole.info === OPCODES.extractvalue) whole = whole.operand(0);
  return isAvoidable(whole);
}

function insertBefore(place: Instruction, info: OpcodeInfo, type: Type, operands: Value[], detail?: Detail, bits = 0) {
  const instruction = Instruction.of(info, type, operands, detail, bits);
  instruction.location = place.location;
  (place.block as Block).insert(instruction, place);
  return instruction;
}

/** The alignment of a field of an aggregate that has `align`. With no target, its offset is not known yet. */
function alignOfField({ triple, workingLayout: layout }: IRModule, type: Type, path: Path, align: number): number {
  if (path.every((index) => index === 0)) return align;
  if (triple === "") return 1;
  let [offset, outer] = [0, type];
  for (const index of path) {
    offset += outer.kind === "struct" ? layout.offsetOf(outer, index) : index * layout.sizeOf(outer.parts[0]);
    outer = partOf(outer, index);
  }
  return offset === 0 ? align : Math.min(align, offset & -offset);
}

/** The address of a field that `access` loads or stores, and the bits of an access to it alone. */
function fieldPlace(access: Instruction, base: Value, type: Type, path: Path): [address: Value, bits: number] {
  const { module } = (access.block as Block).function;
  const bits = alignBits(alignOfField(module, type, path, access.align ?? 1));
  if (path.every((index) => index === 0)) return [base, bits];
  const indices = [0, ...path].map((index) => i32.const(index));
  return [insertBefore(access, OPCODES.getelementptr, base.type, [base, ...indices], type), bits];
}

/** A scalar in an aggregate, for use at `user`. The aggregates that it looks through are added to `bypassed`. */
function fieldOf(aggregate: Value, wanted: Path, user: Instruction, bypassed: Set<Instruction>): Value {
  let [value, path] = [aggregate, wanted];
  const type = path.reduce(partOf, value.type as Type);
  // In unreachable code an instruction may be its own operand.
  const visited = new Set<Value>();
  while (path.length > 0 && !visited.has(value)) {
    visited.add(value);
    const element = constantElement(value, path[0]);
    if (element !== undefined) {
      [value, path] = [element, path.slice(1)];
    } else if (value instanceof Instruction && value.info === OPCODES.extractvalue) {
      bypassed.add(value);
      [value, path] = [value.operand(0), [...value.indices, ...path]];
    } else if (!isAvoidable(value)) {
      break;
    } else if (value.info === OPCODES.load) {
      bypassed.add(value);
      const [address, bits] = fieldPlace(value, value.operand(0), value.type, path);
      return insertBefore(value, OPCODES.load, type, [address], null, bits);
    } else {
      bypassed.add(value);
      const { indices } = value;
      const isInserted = indices.every((index, depth) => index === path[depth]);
      [value, path] = isInserted ? [value.operand(1), path.slice(indices.length)] : [value.operand(0), path];
    }
  }
  return path.length === 0 ? value : insertBefore(user, OPCODES.extractvalue, type, [value], path);
}

function eraseUnused(candidates: ReadonlySet<Instruction>): void {
  const pending = [...candidates];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.block === undefined || hasUses(next)) continue;
    for (const operand of next.operands)
      if (candidates.has(operand as Instruction)) pending.push(operand as Instruction);
    next.erase();
  }
}

export function splitAggregates(func: IRFunction): void {
  const bypassed = new Set<Instruction>();
  for (const instruction of func.instructions) {
    if (!isSplittable(instruction)) continue;
    const aggregate = instruction.operand(0);
    if (instruction.info === OPCODES.extractvalue) {
      const field = fieldOf(aggregate, instruction.indices, instruction, bypassed);
      if (field === instruction) continue;
      replaceAllUses(instruction, field);
    } else {
      for (const path of scalarPaths(aggregate.type) ?? []) {
        const field = fieldOf(aggregate, path, instruction, bypassed);
        const [address, bits] = fieldPlace(instruction, instruction.operand(1), aggregate.type, path);
        insertBefore(instruction, OPCODES.store, voidType, [field, address], null, bits);
      }
    }
    instruction.erase();
  }
  eraseUnused(bypassed);
}

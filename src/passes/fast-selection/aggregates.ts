// Loads, stores and `insertvalue`s of small structs and arrays, field by field.
import { constantElement } from "../../ir/constants.ts";
import { Instruction } from "../../ir/instruction.ts";
import { alignBits } from "../../ir/instruction-bits.ts";
import { forEachHeldValue, MetadataValue } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { i32, type Type, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { BodyEditor } from "./editor.ts";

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
  if (info === OPCODES.store) return isSmallAggregate((instruction.first as Value).type) && isPlainAccess(instruction);
  if (info !== OPCODES.extractvalue || isAggregate(instruction.type)) return false;
  let whole = instruction.operand(0);
  while (whole instanceof Instruction && whole.info === OPCODES.extractvalue) whole = whole.operand(0);
  return isAvoidable(whole);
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

class Splitter {
  private readonly editor: BodyEditor;
  /** The instructions that were looked through, and may now be unused. */
  private readonly bypassed = new Set<Value>();
  /** The scalar that stands for each `extractvalue`. */
  private readonly fields = new Map<Value, Value>();

  constructor(editor: BodyEditor) {
    this.editor = editor;
  }

  /** The address of a field that `access` loads or stores, and the bits of an access to it alone. */
  private fieldPlace(access: Instruction, base: Value, type: Type, path: Path): [address: Value, bits: number] {
    const bits = alignBits(alignOfField(this.editor.function.module, type, path, access.align ?? 1));
    if (path.every((index) => index === 0)) return [base, bits];
    const indices = [0, ...path].map((index) => i32.const(index));
    return [this.editor.insertBefore(access, OPCODES.getelementptr, base.type, [base, ...indices], type), bits];
  }

  /** A scalar in an aggregate, for use at `user`. */
  private fieldOf(aggregate: Value, wanted: Path, user: Instruction): Value {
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
        this.bypassed.add(value);
        [value, path] = [value.operand(0), [...value.indices, ...path]];
      } else if (!isAvoidable(value)) {
        break;
      } else if (value.info === OPCODES.load) {
        this.bypassed.add(value);
        const [address, bits] = this.fieldPlace(value, value.operand(0), value.type, path);
        return this.editor.insertBefore(value, OPCODES.load, type, [address], null, bits);
      } else {
        this.bypassed.add(value);
        const { indices } = value;
        const isInserted = indices.every((index, depth) => index === path[depth]);
        [value, path] = isInserted ? [value.operand(1), path.slice(indices.length)] : [value.operand(0), path];
      }
    }
    return path.length === 0 ? value : this.editor.insertBefore(user, OPCODES.extractvalue, type, [value], path);
  }

  splitStore(store: Instruction): void {
    const [aggregate, base] = store.operands;
    for (const path of scalarPaths(aggregate.type) ?? []) {
      const field = this.fieldOf(aggregate, path, store);
      const [address, bits] = this.fieldPlace(store, base, aggregate.type, path);
      this.editor.insertBefore(store, OPCODES.store, voidType, [field, address], null, bits);
    }
    this.editor.remove(store, store.next as Instruction);
  }

  splitExtraction(extraction: Instruction): void {
    this.fields.set(extraction, this.fieldOf(extraction.operand(0), extraction.indices, extraction));
    this.bypassed.add(extraction);
  }

  /** What stands for a value in the end. A field may itself have been extracted from another aggregate. */
  private final(value: Value): Value {
    let found = value;
    for (let steps = this.fields.size; steps > 0 && this.fields.has(found); steps--)
      found = this.fields.get(found) as Value;
    return found;
  }

  /** Makes the function use the scalars, and takes out what that leaves unused. One walk does for all of them. */
  finish(): void {
    const { bypassed, fields, editor } = this;
    if (bypassed.size === 0) return;
    const needed = new Set<Value>();
    const need = (value: Value) => {
      if (value instanceof MetadataValue) forEachHeldValue(value.metadata, (held) => need(held.value));
      else if (bypassed.has(value)) needed.add(value);
    };
    for (const instruction of editor.function.instructions) {
      const { operands, debugRecords } = instruction;
      if (operands.some((operand) => fields.has(operand))) {
        editor.setOperands(
          instruction,
          operands.map((operand) => this.final(operand)),
        );
      }
      if (!bypassed.has(instruction)) instruction.operands.forEach(need);
      for (const record of debugRecords) for (const each of record.operands) need(new MetadataValue(each));
    }
    // The set grows as it is read.
    for (const value of needed) (value as Instruction).operands.forEach(need);
    for (const value of bypassed as Set<Instruction>)
      if (!needed.has(value)) editor.remove(value, value.next as Instruction);
  }
}

/** `splittable` are the function's instructions that {@link isSplittable} accepts, in order. */
export function splitAggregates(editor: BodyEditor, splittable: readonly Instruction[]): void {
  if (splittable.length === 0) return;
  const splitter = new Splitter(editor);
  for (const instruction of splittable) {
    if (instruction.info === OPCODES.store) splitter.splitStore(instruction);
    else splitter.splitExtraction(instruction);
  }
  splitter.finish();
}

import type { AttributeList } from "../ir/attributes.ts";
import { Block } from "../ir/block.ts";
import type { CallSite } from "../ir/call-site.ts";
import { ConstantExpression } from "../ir/constant-expression.ts";
import { CompoundConstant, ConstantInt } from "../ir/constants.ts";
import type { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import { type DebugRecord, forEachHeldValue, MetadataValue, type ValueMetadata } from "../ir/metadata.ts";
import type { IRModule } from "../ir/module.ts";
import { ptr, type StructType, type Type, TypeBase, voidType } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";

/** Where a `#dbg_assign` has its second value. */
const ASSIGNED_ADDRESS = 4;

/** Finds the named structs that parts of a module use, each once, in the order of first use. */
export class StructFinder {
  private found: StructType[] = [];
  private readonly seen = new WeakSet<Type | AttributeList | CompoundConstant>();

  /** Whether `take` has anything to give. */
  get hasFound(): boolean {
    return this.found.length > 0;
  }

  /** The structs found since the last call. */
  take(): StructType[] {
    const found = this.found;
    this.found = [];
    return found;
  }

  addType(type: Type): void {
    if (type.mentionsNamedStruct && !this.seen.has(type)) this.addParts(type);
  }

  private addParts(type: Type): void {
    // Structs can nest through thousands of definitions, so this keeps its own stack.
    const pending = [type];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (!next.mentionsNamedStruct || this.seen.has(next)) continue;
      this.seen.add(next);
      if (next.kind === "struct" && next.name !== undefined) this.found.push(next);
      for (let index = next.parts.length - 1; index >= 0; index--) pending.push(next.parts[index]);
    }
  }

  addValue(value: Value): void {
    this.addType(value.type);
    if (value instanceof MetadataValue) forEachHeldValue(value.metadata, this.addHeld);
    if (!(value instanceof CompoundConstant) || this.seen.has(value)) return;
    this.seen.add(value);
    if (value instanceof ConstantExpression && value.elementType !== undefined) this.addType(value.elementType);
    for (const operand of value.operands) this.addValue(operand);
  }

  private readonly addHeld = (holder: ValueMetadata): void => this.addValue(holder.value);

  /** Adds all that a global uses outside a function's body. */
  addGlobal(global: GlobalValue): void {
    this.addType(global.valueType);
    if (global.kind === "function") this.addAttributes((global as IRFunction).attributes);
    for (const operand of global.held) if (operand !== undefined) this.addValue(operand);
  }

  /** Adds all that a global uses, a function's body included. */
  addWhole(global: GlobalValue): void {
    this.addGlobal(global);
    if (global.kind === "function") this.addBody(global as IRFunction);
  }

  addBody(owner: IRFunction): void {
    for (let block = owner.firstBlock; block !== undefined; block = block.next) {
      for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
        this.addInstruction(instruction);
      }
    }
  }

  /** The type of an operand that is an instruction is found where that is defined. */
  private addInstruction(instruction: Instruction): void {
    const { type, variant, first, second, rest, extras } = instruction;
    if (extras !== null) this.addRecords(instruction.debugRecords);
    if (first !== null) this.addOperand(first);
    if (second !== null) this.addOperand(second);
    if (type !== voidType && type !== ptr) this.addType(type);
    if (Array.isArray(rest)) for (let index = 0; index < rest.length; index++) this.addOperand(rest[index]);
    else if (rest !== null) this.addOperand(rest);
    const { info, detail } = variant;
    if (info.form === "call") {
      this.addType((detail as CallSite).functionType);
      this.addAttributes((detail as CallSite).attributes);
    } else if (info.form === "alloca" || info.form === "getelementptr") this.addType(detail as Type);
  }

  private addOperand(value: Value): void {
    if (!(value instanceof Instruction || value instanceof Block || value instanceof ConstantInt)) this.addValue(value);
  }

  private addRecords(records: readonly DebugRecord[]): void {
    for (let index = 0; index < records.length; index++) {
      const { kind, operands } = records[index];
      forEachHeldValue(operands[0], this.addHeld);
      if (kind === "assign") forEachHeldValue(operands[ASSIGNED_ADDRESS], this.addHeld);
    }
  }

  private addAttributes(attributes: AttributeList): void {
    if (attributes.isEmpty || this.seen.has(attributes)) return;
    this.seen.add(attributes);
    for (const set of [attributes.function, attributes.result, ...attributes.params]) {
      for (const { value } of set.entries) if (value instanceof TypeBase) this.addType(value);
    }
  }
}

/** A module's named structs, in the order in which its text defines them. */
export function structsOf(module: IRModule): StructType[] {
  const finder = new StructFinder();
  for (const struct of module.structTypes) finder.addType(struct);
  for (const global of module.globals) finder.addWhole(global);
  return finder.take();
}

/** Makes the names of structs unique in one output: a name that is taken gets a suffix such as `.1`. */
export class StructNames {
  private readonly taken = new Map<string, number>();

  claim(name: string): string {
    const { taken } = this;
    let count = taken.get(name) ?? 0;
    while (count > 0 && taken.has(`${name}.${count}`)) count++;
    taken.set(name, count + 1);
    if (count === 0) return name;
    taken.set(`${name}.${count}`, 1);
    return `${name}.${count}`;
  }
}

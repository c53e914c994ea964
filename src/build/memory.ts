import { describeArgument } from "../ir/arguments.ts";
import { checkAlignment } from "../ir/attributes.ts";
import { structType } from "../ir/compound-types.ts";
import { ConstantExpression } from "../ir/constant-expression.ts";
import type { GlobalVariable } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import { alignBits, FAILURE_ORDERING_SHIFT, orderingBits } from "../ir/instruction-bits.ts";
import { ATOMIC_OPERATIONS, type AtomicOperation, OPCODES, type OpcodeInfo, type Ordering } from "../ir/opcodes.ts";
import {
  type IntegerType,
  i1,
  i8,
  i32,
  type PointerType,
  pointerType,
  ptr,
  type SpecialType,
  type StructType,
  type Type,
  voidType,
} from "../ir/types.ts";
import { gepFault, gepReach, gepType, isPlainGep } from "../ir/typing/memory.ts";
import { isConstant } from "../ir/typing/operands.ts";
import { instructionFault } from "../ir/typing/rules.ts";
import { Constant, Value, type ValueOf } from "../ir/value.ts";
import type { Ints, Pointers } from "./arithmetic.ts";
import type { Immediate, Named } from "./builder-base.ts";
import { CastBuilder } from "./casts.ts";

/** Options of `alloca`. */
export interface AllocaOptions {
  /** How many elements to make room for. */
  count?: ValueOf<IntegerType> | number;
  /** The type's preferred alignment unless given. */
  align?: number;
  /** Allocate where the builder stands, each time that control passes. A count that is no constant implies this. */
  dynamic?: boolean;
  /** The data layout's own unless given. */
  addressSpace?: number;
  /** It holds the arguments of a call on 32-bit Windows. This implies `dynamic`. */
  inalloca?: boolean;
  /** It holds a Swift error. */
  swifterror?: boolean;
}

/** Options of a memory access. */
export interface AccessOptions {
  /** The type's alignment unless given; for an atomic access, its size. */
  align?: number;
  /** It is never removed, merged or reordered with other volatile accesses. */
  volatile?: boolean;
  /** Makes a load or store atomic. For `cmpxchg` and `atomicrmw` it is `"seq_cst"` unless given. */
  ordering?: Ordering;
  /** With whom an atomic access synchronises, such as `"singlethread"`; the whole system unless given. */
  syncScope?: string;
}

/** Promises about a `getelementptr`. If one is broken, the result is poison. */
export interface GepFlags {
  /** It stays within the object, or just past its end. */
  inbounds?: boolean;
  /** The signed offset does not wrap the address. */
  nusw?: boolean;
  /** The unsigned offset does not wrap the address. */
  nuw?: boolean;
}

const ALLOCA_KEYS = ["count", "align", "dynamic", "addressSpace"];
const ACCESS_KEYS = ["align", "ordering", "syncScope"];
const FAILURE_ORDERINGS: Partial<Record<Ordering, Ordering>> = { release: "monotonic", acq_rel: "acquire" };
const NO_OPTIONS = {};

/** The options of a method that also takes a bare name. */
export function optionsOf<Options extends object>(options: Named<Options> | undefined): Partial<Options> {
  return typeof options === "object" ? options : NO_OPTIONS;
}

/** A new alloca follows the others, for the reader's sake. Their order means nothing, so it is not worth a long walk. */
const MAX_ALLOCAS_PASSED = 256;

/** The builder's memory operations. */
export class MemoryBuilder extends CastBuilder {
  private lastAlloca: Instruction | undefined = undefined;

  /** Makes room on the stack. It goes in the entry block, so that it happens once and LLVM can turn it into registers. */
  alloca(type: Type, options?: Named<AllocaOptions>): Instruction<PointerType> {
    const { dataLayout } = this.module;
    const bits = this.flags("alloca", OPCODES.alloca, options, ALLOCA_KEYS);
    const { count = 1, align, dynamic, inalloca, addressSpace = dataLayout.allocaAddressSpace } = optionsOf(options);
    if (typeof count === "number" && count < 0) this.fail("alloca", `the count cannot be ${count}`);
    const size = this.valueAs("alloca", count, i32);
    const alloca = new Instruction(
      OPCODES.alloca,
      pointerType(addressSpace),
      size,
      null,
      null,
      this.type("alloca", type),
      bits,
    );
    this.check("alloca", instructionFault(alloca));
    alloca.bits |= this.alignment("alloca", align ?? dataLayout.preferredAlignOf(type));
    if (dynamic || inalloca || !(size instanceof Constant) || this.current === undefined)
      return this.insert("alloca", alloca, options);
    if (options !== undefined) this.name("alloca", alloca, options);
    this.insertInEntry(alloca);
    return alloca;
  }

  private insertInEntry(alloca: Instruction): void {
    const entry = this.function.entry ?? this.block;
    const stop = this.before;
    let next = this.lastAlloca?.block === entry && stop?.block !== entry ? this.lastAlloca.next : entry.first;
    for (let passed = 0; passed < MAX_ALLOCAS_PASSED; passed++) {
      if (next === stop || next?.info !== OPCODES.alloca || !(next.first instanceof Constant)) break;
      next = next.next;
    }
    entry.insert(alloca, next);
    this.lastAlloca = alloca;
  }

  /** Reads a value of `type` from memory. */
  load<T extends Type>(type: T, pointer: ValueOf<PointerType>, options?: Named<AccessOptions>): Instruction<T> {
    const bits = this.plainAccessBits("load", this.type("load", type), pointer, options);
    const load = new Instruction(OPCODES.load, type, pointer, null, null, null, bits);
    if (bits === 0) this.settleAccess(load, type, options);
    return this.insert("load", load, options);
  }

  /** Writes a value to memory. */
  store(value: Value, pointer: ValueOf<PointerType>, options?: AccessOptions): Instruction<SpecialType> {
    const type = this.typeOf("store", value);
    const bits = this.plainAccessBits("store", type, pointer, options);
    const store = new Instruction(OPCODES.store, voidType, value, pointer, null, null, bits);
    if (bits === 0) this.settleAccess(store, type, options);
    return this.insert("store", store, undefined);
  }

  /** The bits of an access that the rules are known to allow: with no options, of a type aligned before. Or else 0. */
  private plainAccessBits(operation: string, type: Type, pointer: Value, options: Named | undefined): number {
    const isPlain = this.typeOf(operation, pointer) === ptr && (options === undefined || typeof options === "string");
    return isPlain && type.alignedBy === this.module.dataLayout ? alignBits(type.alignment) : 0;
  }

  /** Applies the options of a load or store, checks it and aligns it. */
  private settleAccess(access: Instruction, type: Type, options: Named<AccessOptions> | undefined): void {
    if (options !== undefined && typeof options !== "string") this.applyAccessOptions(access, options, ACCESS_KEYS);
    this.check(access.opcode, instructionFault(access));
    this.alignAccess(access, type, options);
  }

  /**
   * `getelementptr`: the address of an element. The first index steps over whole values of `type`, and each later
   * one steps into it. Indices may be plain numbers. Constant operands give a constant.
   * @example b.gep(arrayType(i32, 8), array, [0, index], { inbounds: true })
   */
  gep<T extends Type>(
    type: Type,
    pointer: ValueOf<Pointers, T>,
    indices: readonly (ValueOf<Ints> | number | bigint)[],
    options?: Named<GepFlags>,
  ): Value<T> {
    return this.address("gep", type, pointer, indices, options);
  }

  /** The address of a field of the struct at `pointer`. */
  structGep(type: StructType, pointer: ValueOf<PointerType>, field: number, name?: string): Value<PointerType> {
    if (this.type("structGep", type as Type).kind !== "struct") {
      this.fail(
        "structGep",
        `it needs the struct's type, but was given ${type}. A pointer's type does not say what it points to`,
      );
    }
    if (typeof field === "string" || field < 0)
      this.fail("structGep", `fields are numbered from 0, so there is no field ${field}`);
    return this.address("structGep", type, pointer, [i32.const(0), field], { name, inbounds: true, nuw: true });
  }

  /** The address some bytes past `pointer`. */
  ptrAdd<T extends Type>(
    pointer: ValueOf<Pointers, T>,
    offset: ValueOf<Ints> | number | bigint,
    options?: Named<GepFlags>,
  ): Value<T> {
    return this.address("ptrAdd", i8, pointer, [offset], options);
  }

  private address(
    operation: string,
    type: Type,
    pointer: Value,
    given: readonly (Value | Immediate)[],
    options: Named<GepFlags> | undefined,
  ): Value {
    const info = OPCODES.getelementptr;
    const bits = this.flags(operation, info, options);
    this.type(operation, type);
    this.value(operation, pointer);
    if (!Array.isArray(given)) this.fail(operation, `the indices must be an array, but are ${describeArgument(given)}`);
    const index = given.length === 1 ? given[0] : undefined;
    if (index instanceof Value && !isConstant(pointer) && isPlainGep(type, pointer, index)) {
      return this.insert(operation, new Instruction(info, ptr, pointer, index, null, type, bits), options);
    }
    const indices = this.indexValues(operation, type, pointer, given);
    this.check(operation, gepFault(type, pointer, indices));

    const result = gepType(pointer, indices);
    const operands = [pointer, ...indices];
    if (operands.every(isConstant) && !this.isThreadLocal(pointer)) {
      return new ConstantExpression("getelementptr", result, operands, bits, type);
    }
    return this.insert(operation, Instruction.of(info, result, operands, type, bits), options);
  }

  /** The address of a thread's variable is no constant to the linker. */
  private isThreadLocal(pointer: Value): boolean {
    return (pointer as GlobalVariable).threadLocal !== undefined;
  }

  /** Numbers become `i32` where they pick a field, as LLVM demands, and the target's index type elsewhere. */
  private indexValues(operation: string, type: Type, pointer: Value, given: readonly (Value | Immediate)[]): Value[] {
    const indices: Value[] = [];
    for (const index of given) {
      if (index instanceof Value) {
        indices.push(index);
        continue;
      }
      const reach = indices.length > 0 && gepReach(type, indices);
      const isField = typeof reach === "object" && reach.kind === "struct";
      const indexType = isField ? i32 : this.module.dataLayout.indexType(pointer.type.addressSpace);
      indices.push(this.valueAs(operation, index, indexType));
    }
    return indices;
  }

  /** The address of a constant, NUL-terminated copy of some text. Equal texts share one. */
  cString(text: string | Uint8Array): GlobalVariable {
    return this.locating("cString", () => this.module.cString(text));
  }

  /** Orders the memory accesses on either side of it. */
  fence(ordering: Ordering = "seq_cst", options: { syncScope?: string } = {}): Instruction<SpecialType> {
    const fence = new Instruction(OPCODES.fence, voidType, null, null, null, null, 0);
    this.flags("fence", OPCODES.fence, options, ["syncScope"]);
    this.applyAccessOptions(fence, { ...options, ordering }, ACCESS_KEYS);
    return this.emit("fence", fence);
  }

  /** Atomically stores `replacement` if memory holds `expected`. Gives `{ what it held, whether it stored }`. */
  cmpxchg(
    pointer: ValueOf<PointerType>,
    expected: Value,
    replacement: Value | Immediate,
    options?: Named<AccessOptions & { weak?: boolean; failureOrdering?: Ordering }>,
  ): Instruction<StructType> {
    const { type } = this.value("cmpxchg", expected);
    const { ordering = "seq_cst" } = optionsOf(options);
    const { failureOrdering = FAILURE_ORDERINGS[ordering] ?? ordering } = optionsOf(options);
    const operands = [this.value("cmpxchg", pointer), expected, this.valueAs("cmpxchg", replacement, type)];
    const instruction = this.locating("cmpxchg", () => {
      const bits = orderingBits(failureOrdering, FAILURE_ORDERING_SHIFT);
      return Instruction.of(OPCODES.cmpxchg, structType([type, i1]), operands, null, bits);
    });
    return this.emitAtomic(instruction, type, options, [...ACCESS_KEYS, "failureOrdering"]);
  }

  /**
   * Atomically combines memory with a value, and gives what memory held before.
   * @example b.atomicrmw("add", counter, i32.const(1))
   */
  atomicrmw<T extends Type>(
    operation: AtomicOperation,
    pointer: ValueOf<PointerType>,
    value: Value<T>,
    options?: Named<AccessOptions>,
  ): Instruction<T> {
    if (!Object.hasOwn(ATOMIC_OPERATIONS, operation)) {
      this.fail("atomicrmw", `its first argument must be one of ${Object.keys(ATOMIC_OPERATIONS).join(", ")}`);
    }
    const { type } = this.value("atomicrmw", value);
    const instruction = new Instruction(
      OPCODES.atomicrmw,
      type,
      this.value("atomicrmw", pointer),
      value,
      null,
      operation,
      0,
    );
    return this.emitAtomic(instruction, type, options, ACCESS_KEYS);
  }

  private emitAtomic(
    instruction: Instruction,
    type: Type,
    options: Named<AccessOptions> | undefined,
    keys: readonly string[],
  ): Instruction {
    const given = optionsOf(options);
    this.applyAccessOptions(instruction, { ...given, ordering: given.ordering ?? "seq_cst" }, keys);
    this.check(instruction.opcode, instructionFault(instruction));
    this.alignAccess(instruction, type, options);
    return this.insert(instruction.opcode, instruction, options);
  }

  private applyAccessOptions(instruction: Instruction, options: AccessOptions, keys: readonly string[]): void {
    const info: OpcodeInfo = instruction.info;
    instruction.bits |= this.flags(info.name, info, options, keys);
    const { ordering, syncScope } = options;
    if (ordering !== undefined) instruction.bits |= this.locating(info.name, () => orderingBits(ordering));
    if (syncScope === undefined) return;
    if (typeof syncScope !== "string") this.fail(info.name, 'a syncScope is a string, such as "singlethread"');
    if (ordering === undefined) this.fail(info.name, "a syncScope needs an ordering");
    instruction.syncScope = syncScope;
  }

  private alignAccess(instruction: Instruction, type: Type, options: Named<AccessOptions> | undefined): void {
    const { dataLayout } = this.module;
    if (typeof options === "object" && options.align !== undefined)
      instruction.bits |= this.alignment(instruction.opcode, options.align);
    else instruction.bits |= alignBits(instruction.ordering ? dataLayout.storeSizeOf(type) : dataLayout.alignOf(type));
  }

  private alignment(operation: string, align: number): number {
    const isCommon = align > 0 && align === (align & -align);
    if (!isCommon) this.locating(operation, () => checkAlignment(align));
    return alignBits(align);
  }
}

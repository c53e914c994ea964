import { describeArgument } from "../ir/arguments.ts";
import { checkAlignment } from "../ir/attributes.ts";
import { structType } from "../ir/compound-types.ts";
import { ConstantExpression } from "../ir/constant-expression.ts";
import type { GlobalVariable } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import { alignBits, FAILURE_ORDERING_SHIFT, orderingBits } from "../ir/instruction-bits.ts";
import {
  ATOMIC_OPERATIONS,
  type AtomicOperation,
  bitsOfFlag,
  OPCODES,
  type OpcodeInfo,
  type Ordering,
} from "../ir/opcodes.ts";
import {
  float,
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
import { gepReach, gepType, gepViolation, loadViolation, storeViolation } from "../ir/typing/memory.ts";
import { instructionViolation } from "../ir/typing/rules.ts";
import { Constant, Value, type ValueOf } from "../ir/value.ts";
import type { Ints, Pointers } from "./arithmetic.ts";
import { type Immediate, type Named, optionsOf } from "./builder-base.ts";
import { CastBuilder } from "./casts.ts";
import { CORE, type Core, NEVER, typeBeside } from "./core.ts";
import { keepsFolded } from "./fold.ts";

/** Options of `alloca`. */
export interface AllocaOptions {
  /** The number of elements to allocate. */
  count?: ValueOf<IntegerType> | number;
  /** The alignment in bytes. Defaults to the type's preferred alignment. */
  align?: number;
  /**
   * Allocates at the builder's position each time control reaches it, instead of once in the entry block. A
   * non-constant `count` implies this.
   */
  dynamic?: boolean;
  /** The address space. Defaults to the one that the data layout specifies. */
  addressSpace?: number;
  /** Marks the alloca `inalloca`: it holds the arguments of a call on 32-bit Windows. This implies `dynamic`. */
  inalloca?: boolean;
  /** Marks the alloca `swifterror`: it holds a Swift error. */
  swifterror?: boolean;
}

/** Options of a memory access. */
export interface AccessOptions {
  /** The alignment in bytes. Defaults to the type's alignment, or to its size for an atomic access. */
  align?: number;
  /** Makes the access volatile: it is never removed, merged or reordered with other volatile accesses. */
  volatile?: boolean;
  /** Makes a load or store atomic. For `cmpxchg` and `atomicrmw` it defaults to `"seq_cst"`. */
  ordering?: Ordering;
  /** The synchronisation scope of an atomic access, such as `"singlethread"`. Defaults to the whole system. */
  syncScope?: string;
}

/** The flags of a `getelementptr`. If the guarantee that a flag states is violated, the result is poison. */
export interface GepFlags {
  /** The address stays within the object, or just past its end. */
  inbounds?: boolean;
  /** The signed offset does not wrap the address. */
  nusw?: boolean;
  /** The unsigned offset does not wrap the address. */
  nuw?: boolean;
}

/** A field lies inside its struct. */
const FIELD_BITS = bitsOfFlag("inbounds") | bitsOfFlag("nuw");
const ALLOCA_KEYS = ["count", "align", "dynamic", "addressSpace"];
const ACCESS_KEYS = ["align", "ordering", "syncScope"];
const FAILURE_ORDERINGS: Partial<Record<Ordering, Ordering>> = { release: "monotonic", acq_rel: "acquire" };

/** A new alloca follows the others, for the reader's sake. Their order means nothing, so it is not worth a long walk. */
const MAX_ALLOCAS_PASSED = 256;

/** The builder's memory operations. */
export abstract class MemoryBuilder extends CastBuilder {
  /**
   * Allocates stack memory. The alloca goes in the entry block, so that it runs once and LLVM can promote it to
   * registers.
   */
  alloca(type: Type, options?: Named<AllocaOptions>): Instruction<PointerType> {
    const core: Core = this[CORE];
    const dataLayout = this.module.workingLayout;
    const bits = core.flags("alloca", OPCODES.alloca, options, ALLOCA_KEYS);
    const { count = 1, align, dynamic, inalloca, addressSpace = dataLayout.allocaAddressSpace } = optionsOf(options);
    if (typeof count === "number" && count < 0) core.fail("alloca", `the count cannot be ${count}`);
    const size = core.valueAs("alloca", count, i32);
    const alloca = new Instruction(
      OPCODES.alloca,
      pointerType(addressSpace),
      size,
      null,
      null,
      core.type("alloca", type),
      bits,
    );
    core.check("alloca", instructionViolation(alloca));
    alloca.bits |= this.#alignment("alloca", align ?? dataLayout.preferredAlignOf(type));
    if (dynamic || inalloca || !(size instanceof Constant) || core.current === undefined)
      return core.insert("alloca", alloca, options);
    if (options !== undefined) core.name("alloca", alloca, options);
    this.#insertInEntry(alloca);
    return alloca;
  }

  #insertInEntry(alloca: Instruction): void {
    const core: Core = this[CORE];
    const entry = this.function.entry ?? this.block;
    const stop = core.before;
    let next = core.lastAlloca?.block === entry && stop?.block !== entry ? core.lastAlloca.next : entry.first;
    for (let passed = 0; passed < MAX_ALLOCAS_PASSED; passed++) {
      if (next === stop || next?.info !== OPCODES.alloca || !(next.first instanceof Constant)) break;
      next = next.next;
    }
    entry.insert(alloca, next);
    core.lastAlloca = alloca;
  }

  /** Reads a value of `type` from memory. */
  load<T extends Type>(type: T, pointer: ValueOf<PointerType>, options?: Named<AccessOptions>): Instruction<T> {
    const core: Core = this[CORE];
    const load = new Instruction(
      OPCODES.load,
      core.type("load", type),
      core.valueOr("load", pointer, ptr),
      null,
      null,
      null,
      0,
    );
    this.#applyLoadOrStoreOptions(load, options);
    core.check("load", loadViolation(load));
    this.#alignAccess(load, type, options);
    return core.insert("load", load, options);
  }

  /** Writes a value to memory. */
  store(value: Value, pointer: ValueOf<PointerType>, options?: AccessOptions): Instruction<SpecialType> {
    const core: Core = this[CORE];
    const type = core.typeOf("store", value);
    const address = core.valueOr("store", pointer, ptr);
    const store = new Instruction(OPCODES.store, voidType, value, address, null, null, 0);
    this.#applyLoadOrStoreOptions(store, options);
    core.check("store", storeViolation(store));
    this.#alignAccess(store, type, options);
    return core.insert("store", store, undefined);
  }

  #applyLoadOrStoreOptions(access: Instruction, options: Named<AccessOptions> | undefined): void {
    if (options !== undefined && typeof options !== "string") this.#applyAccessOptions(access, options, ACCESS_KEYS);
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
    return this.#address("gep", type, pointer, indices, options);
  }

  /** The address of a field of the struct at `pointer`. */
  structGep(type: StructType, pointer: ValueOf<PointerType>, field: number, name?: string): Value<PointerType> {
    const core: Core = this[CORE];
    if (core.type("structGep", type as Type).kind !== "struct") {
      core.fail(
        "structGep",
        `it needs the struct's type, but was given ${type}. A pointer's type does not say what it points to`,
      );
    }
    if (typeof field === "string" || field < 0)
      core.fail("structGep", `fields are numbered from 0, so there is no field ${field}`);
    const indices = [core.valueAs("structGep", 0, i32), core.valueAs("structGep", field, i32)];
    return this.#address("structGep", type, pointer, indices, name, FIELD_BITS);
  }

  /** The address some bytes past `pointer`. */
  ptrAdd<T extends Type>(
    pointer: ValueOf<Pointers, T>,
    offset: ValueOf<Ints> | number | bigint,
    options?: Named<GepFlags>,
  ): Value<T> {
    return this.#address("ptrAdd", i8, pointer, [offset], options);
  }

  #address(
    operation: string,
    type: Type,
    base: Value,
    given: readonly (Value | Immediate)[],
    options: Named<GepFlags> | undefined,
    impliedBits = 0,
  ): Value {
    const core: Core = this[CORE];
    const info = OPCODES.getelementptr;
    const bits = core.flags(operation, info, options) | impliedBits;
    core.type(operation, type);
    const pointer = core.valueOr(operation, base, ptr);
    if (!Array.isArray(given)) core.fail(operation, `the indices must be an array, but are ${describeArgument(given)}`);
    const indices = this.#indexValues(operation, type, pointer, given);
    core.check(operation, gepViolation(type, pointer, indices));

    const result = gepType(pointer, indices);
    const operands = [pointer, ...indices];
    if (
      pointer instanceof Constant &&
      indices.every((operand) => operand instanceof Constant) &&
      !this.#isThreadLocal(pointer)
    ) {
      const folded = new ConstantExpression("getelementptr", result, operands, bits, type);
      if (keepsFolded(core, operation, folded)) return folded;
    }
    return core.insert(operation, Instruction.of(info, result, operands, type, bits), options);
  }

  /** The address of a thread's variable is not a constant for the linker. */
  #isThreadLocal(pointer: Value): boolean {
    return (pointer as GlobalVariable).threadLocal !== undefined;
  }

  /** Numbers become `i32` where they pick a field, as LLVM demands, and the target's index type elsewhere. */
  #indexValues(operation: string, type: Type, pointer: Value, given: readonly (Value | Immediate)[]): readonly Value[] {
    if (given.every((index): index is Value => index instanceof Value && index !== NEVER)) return given;
    const indices: Value[] = [];
    for (const index of given) {
      if (index instanceof Value && index !== NEVER) {
        indices.push(index);
        continue;
      }
      const reach = indices.length > 0 && gepReach(type, indices);
      const isField = typeof reach === "object" && reach.kind === "struct";
      const indexType = isField ? i32 : this.module.workingLayout.indexType(pointer.type.addressSpace);
      indices.push(this[CORE].valueAs(operation, index, indexType));
    }
    return indices;
  }

  /** The address of a constant, NUL-terminated copy of some text. Equal strings share one global. */
  cString(text: string | Uint8Array): GlobalVariable {
    return this[CORE].locating("cString", () => this.module.cString(text));
  }

  /** Orders the memory accesses on either side of it. */
  fence(ordering: Ordering = "seq_cst", options: { syncScope?: string } = {}): Instruction<SpecialType> {
    const core: Core = this[CORE];
    const fence = new Instruction(OPCODES.fence, voidType, null, null, null, null, 0);
    core.flags("fence", OPCODES.fence, options, ["syncScope"]);
    this.#applyAccessOptions(fence, { ...options, ordering }, ACCESS_KEYS);
    return core.emit("fence", fence);
  }

  /** Atomically stores `replacement` if memory holds `expected`. Returns `{ old value, success flag }`. */
  cmpxchg(
    pointer: ValueOf<PointerType>,
    expected: Value,
    replacement: Value | Immediate,
    options?: Named<AccessOptions & { weak?: boolean; failureOrdering?: Ordering }>,
  ): Instruction<StructType> {
    const core: Core = this[CORE];
    const old = core.valueOr("cmpxchg", expected, typeBeside(replacement));
    const { type } = old;
    const { ordering = "seq_cst" } = optionsOf(options);
    const { failureOrdering = FAILURE_ORDERINGS[ordering] ?? ordering } = optionsOf(options);
    const operands = [core.valueOr("cmpxchg", pointer, ptr), old, core.valueAs("cmpxchg", replacement, type)];
    const instruction = core.locating("cmpxchg", () => {
      const bits = orderingBits(failureOrdering, FAILURE_ORDERING_SHIFT);
      return Instruction.of(OPCODES.cmpxchg, structType([type, i1]), operands, null, bits);
    });
    return this.#emitAtomic(instruction, type, options, [...ACCESS_KEYS, "failureOrdering"]);
  }

  /**
   * Atomically combines memory with a value, and returns the old value.
   * @example b.atomicrmw("add", counter, i32.const(1))
   */
  atomicrmw<T extends Type>(
    operation: AtomicOperation,
    pointer: ValueOf<PointerType>,
    value: Value<T>,
    options?: Named<AccessOptions>,
  ): Instruction<T> {
    const core: Core = this[CORE];
    if (!Object.hasOwn(ATOMIC_OPERATIONS, operation)) {
      core.fail("atomicrmw", `its first argument must be one of ${Object.keys(ATOMIC_OPERATIONS).join(", ")}`);
    }
    const operand = core.valueOr("atomicrmw", value, operation.startsWith("f") ? float : i32);
    const { type } = operand;
    const instruction = new Instruction(
      OPCODES.atomicrmw,
      type,
      core.valueOr("atomicrmw", pointer, ptr),
      operand,
      null,
      operation,
      0,
    );
    return this.#emitAtomic(instruction, type, options, ACCESS_KEYS);
  }

  #emitAtomic(
    instruction: Instruction,
    type: Type,
    options: Named<AccessOptions> | undefined,
    keys: readonly string[],
  ): Instruction {
    const core: Core = this[CORE];
    const given = optionsOf(options);
    this.#applyAccessOptions(instruction, { ...given, ordering: given.ordering ?? "seq_cst" }, keys);
    core.check(instruction.opcode, instructionViolation(instruction));
    this.#alignAccess(instruction, type, options);
    return core.insert(instruction.opcode, instruction, options);
  }

  #applyAccessOptions(instruction: Instruction, options: AccessOptions, keys: readonly string[]): void {
    const core: Core = this[CORE];
    const info: OpcodeInfo = instruction.info;
    instruction.bits |= core.flags(info.name, info, options, keys);
    const { ordering, syncScope } = options;
    if (ordering !== undefined) instruction.bits |= core.locating(info.name, () => orderingBits(ordering));
    if (syncScope === undefined) return;
    if (typeof syncScope !== "string") core.fail(info.name, 'a syncScope is a string, such as "singlethread"');
    if (ordering === undefined) core.fail(info.name, "a syncScope needs an ordering");
    instruction.syncScope = syncScope;
  }

  #alignAccess(instruction: Instruction, type: Type, options: Named<AccessOptions> | undefined): void {
    const dataLayout = this.module.workingLayout;
    if (typeof options === "object" && options.align !== undefined)
      instruction.bits |= this.#alignment(instruction.opcode, options.align);
    else instruction.bits |= alignBits(instruction.ordering ? dataLayout.storeSizeOf(type) : dataLayout.alignOf(type));
  }

  #alignment(operation: string, align: number): number {
    const isCommon = align > 0 && align === (align & -align);
    if (!isCommon) this[CORE].locating(operation, () => checkAlignment(align));
    return alignBits(align);
  }
}

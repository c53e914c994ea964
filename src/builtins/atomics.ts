// The `__atomic_*` family.
import { load, store } from "../abi/emit/memory.ts";
import { isPowerOfTwo } from "../abi/shapes.ts";
import type { Builder } from "../build/builder.ts";
import { c } from "../c/constructors.ts";
import type { AtomicOperation } from "../ir/opcodes.ts";
import { type IntegerType, i1, i8 } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import {
  accessTo,
  callLibrary,
  fitsInstruction,
  type MemoryOrder,
  type Order,
  orderOf,
  widestLockFree,
} from "./atomic-access.ts";
import {
  type BuiltinObject,
  type Cell,
  type CellUse,
  cellOf,
  describeCell,
  fromUnit,
  isScalar,
  toUnit,
  unitOf,
  valueFor,
} from "./cell.ts";
import { type BuiltinConstant, type BuiltinOperand, knownInteger, type Site } from "./site.ts";
import { row, rowsFor } from "./table.ts";

type Int = Value<IntegerType>;
type Weak = boolean | BuiltinConstant;

function scalarCell(site: Site, object: BuiltinObject, use?: CellUse): Cell {
  const cell = cellOf(site, object, "the object", use);
  if (isScalar(cell)) return cell;
  return site.fail(`the object must be an integer, a float or a pointer, but is ${describeCell(cell)}`);
}

/** Another object of the atomic one's size, which is accessed plainly. */
function companion(site: Site, cell: Cell, object: BuiltinObject, what: string, writes = false): Cell {
  const other = cellOf(site, object, what, { writes, like: cell.type });
  if (object instanceof Value) return { ...other, size: cell.size, align: Math.min(other.align, cell.align) };
  if (other.size === cell.size && (!isScalar(cell) || other.type === cell.type)) return other;
  return site.fail(`${what} must be ${describeCell(cell)}, like the object, but is ${describeCell(other)}`);
}

/** A byte, of whatever type the object is. */
function flagCell(site: Site, object: BuiltinObject): Cell {
  return { ...cellOf(site, object, "the object", { writes: true, like: i8 }), type: i8, size: 1 };
}

function loadUnit(site: Site, cell: Cell, order: Order): Value {
  return site.b.load(unitOf(cell), cell.address, accessTo(site, cell, order));
}

function storeUnit(site: Site, cell: Cell, unit: Value, order: Order): void {
  site.b.store(unit, cell.address, accessTo(site, cell, order));
}

function exchangeUnit(site: Site, cell: Cell, unit: Value, order: Order): Value {
  return site.b.atomicrmw("xchg", cell.address, unit, accessTo(site, cell, order, true));
}

function unitFor(site: Site, cell: Cell, input: BuiltinOperand): Value {
  return toUnit(site, cell, valueFor(site, cell, input, "the value"));
}

/** The orders of success and failure. The second is by default the strongest that a load can take from the first. */
function exchangeOrders(site: Site, success?: MemoryOrder, failure?: MemoryOrder): Order[] {
  const first = orderOf(site, success, "update");
  const weakened: Record<string, MemoryOrder> = { release: "relaxed", acq_rel: "acquire" };
  return [first, orderOf(site, failure ?? weakened[first.ordering] ?? first.code, "load")];
}

function compareExchange(site: Site, cell: Cell, expected: Cell, desired: Value, weak: Weak, orders: Order[]): Int {
  const { b } = site;
  // A strong exchange serves where weakness is known only at run time.
  const isWeak =
    weak instanceof Value && knownInteger(weak) === undefined ? false : site.constant(weak, "weak", 0, 1) === 1;
  const options = { ...accessTo(site, cell, orders[0], true), failureOrdering: orders[1].ordering, weak: isWeak };
  const pair = b.cmpxchg(cell.address, load(b, unitOf(cell), expected), desired, options);
  const succeeded = b.extractValue(pair, 1);
  b.if(b.not(succeeded), () => store(b, b.extractValue(pair, 0), expected));
  return succeeded;
}

interface Update {
  readonly signed: AtomicOperation;
  readonly unsigned?: AtomicOperation;
  readonly float?: AtomicOperation;
}

const UPDATES = {
  add: { signed: "add", float: "fadd" },
  sub: { signed: "sub", float: "fsub" },
  and: { signed: "and" },
  or: { signed: "or" },
  xor: { signed: "xor" },
  nand: { signed: "nand" },
  min: { signed: "min", unsigned: "umin", float: "fmin" },
  max: { signed: "max", unsigned: "umax", float: "fmax" },
} as const satisfies Record<string, Update>;

const REPEATED_BY = { min: "smin", max: "smax", umin: "umin", umax: "umax", fmin: "minnum", fmax: "maxnum" };

/** Works out what an update stored. */
function repeat(b: Builder, operation: AtomicOperation, old: Value, operand: Value): Value {
  if (operation === "nand") return b.not(b.and(old, operand));
  if (operation in REPEATED_BY) return b.intrinsic(REPEATED_BY[operation as keyof typeof REPEATED_BY], [old, operand]);
  return b[operation as "add"](old, operand);
}

function operationOn(site: Site, cell: Cell, { signed, unsigned, float }: Update): AtomicOperation {
  const { kind } = cell.type;
  if (site.target.family === "bpf" && (kind === "float" || signed === "nand" || unsigned)) {
    site.unsupported("BPF's only atomic updates are add, sub, and, or and xor, on integers");
  }
  if (kind === "float" && float) return float;
  const isAddress = kind === "pointer" && (signed === "add" || signed === "sub");
  if (kind !== "integer" && !isAddress) site.fail(`it cannot work on ${describeCell(cell)}`);
  if (kind === "integer" && cell.type !== unitOf(cell)) {
    site.fail(`${describeCell(cell)} has padding bits, so the result might not be a value of that type`);
  }
  if (unsigned === undefined) return signed;
  if (cell.signed === undefined)
    site.fail('the object\'s signedness is unknown. Give a C object, or as("int *", pointer)');
  return cell.signed ? signed : unsigned;
}

function updating(update: Update, givesNew: boolean) {
  const takes = update.unsigned
    ? "an integer of known sign or a float"
    : update.float
      ? "an integer, a float or a pointer (in bytes)"
      : "an integer";
  return row({
    params: ["object", "operand", "order?"],
    does: `Updates ${takes}, and gives the ${givesNew ? "new" : "old"} value.`,
    emit(site, object: BuiltinObject, input: BuiltinOperand, order?: MemoryOrder): Value {
      const { b } = site;
      const cell = scalarCell(site, object, { writes: true, like: input });
      const operation = operationOn(site, cell, update);
      const access = accessTo(site, cell, orderOf(site, order, "update"), true);
      const isPointer = cell.type.kind === "pointer";
      const operand = isPointer
        ? site.scalar(input, "the operand", c.ptrdiff_t)
        : valueFor(site, cell, input, "the operand");
      const old = b.atomicrmw(operation, cell.address, operand, access);
      const result = givesNew ? repeat(b, operation, old, operand) : old;
      return isPointer ? fromUnit(site, cell, result) : result;
    },
  });
}

function isAlwaysLockFree(site: Site, size: number, object: BuiltinObject | null): boolean {
  if (!isPowerOfTwo(size) || size > widestLockFree(site)) return false;
  const isNull = object === null || (object instanceof Value && object.kind === "zero");
  return isNull || cellOf(site, object, "the object", { like: i8 }).align >= size;
}

const MOST_SIZE = Number.MAX_SAFE_INTEGER;

export const ATOMICS = {
  atomic_load_n: row({
    params: ["object", "order?"],
    does: "Reads a scalar.",
    emit(site, object: BuiltinObject, order?: MemoryOrder): Value {
      const cell = scalarCell(site, object);
      return fromUnit(site, cell, loadUnit(site, cell, orderOf(site, order, "load")));
    },
  }),
  atomic_store_n: row({
    params: ["object", "value", "order?"],
    does: "Writes a scalar.",
    emit(site, object: BuiltinObject, value: BuiltinOperand, order?: MemoryOrder): void {
      const cell = scalarCell(site, object, { writes: true, like: value });
      storeUnit(site, cell, unitFor(site, cell, value), orderOf(site, order, "store"));
    },
  }),
  atomic_exchange_n: row({
    params: ["object", "value", "order?"],
    does: "Writes a scalar, and gives the old value.",
    emit(site, object: BuiltinObject, value: BuiltinOperand, order?: MemoryOrder): Value {
      const cell = scalarCell(site, object, { writes: true, like: value });
      return fromUnit(site, cell, exchangeUnit(site, cell, unitFor(site, cell, value), orderOf(site, order, "update")));
    },
  }),
  atomic_compare_exchange_n: row({
    params: ["object", "expected", "value", "weak?", "success?", "failure?"],
    does: "Writes a scalar if the object equals the object `expected`, and otherwise updates that. Gives success as an `i1`.",
    emit(
      site,
      object: BuiltinObject,
      expected: BuiltinObject,
      value: BuiltinOperand,
      weak: Weak = false,
      success?: MemoryOrder,
      failure?: MemoryOrder,
    ): Int {
      const cell = scalarCell(site, object, { writes: true, like: value });
      const old = companion(site, cell, expected, "the expected object", true);
      return compareExchange(site, cell, old, unitFor(site, cell, value), weak, exchangeOrders(site, success, failure));
    },
  }),
  atomic_load: row({
    params: ["object", "result", "order?"],
    does: "Copies an object of any type to the object `result`.",
    emit(site, object: BuiltinObject, result: BuiltinObject, input?: MemoryOrder): void {
      const cell = cellOf(site, object, "the object");
      const to = companion(site, cell, result, "the result", true);
      const order = orderOf(site, input, "load");
      if (fitsInstruction(cell)) store(site.b, loadUnit(site, cell, order), to);
      else callLibrary(site, c.void, cell.size, [cell.address, to.address], [order]);
    },
  }),
  atomic_store: row({
    params: ["object", "source", "order?"],
    does: "Copies the object `source` to an object of any type.",
    emit(site, object: BuiltinObject, source: BuiltinObject, input?: MemoryOrder): void {
      const cell = cellOf(site, object, "the object", { writes: true });
      const from = companion(site, cell, source, "the source");
      const order = orderOf(site, input, "store");
      if (fitsInstruction(cell)) storeUnit(site, cell, load(site.b, unitOf(cell), from), order);
      else callLibrary(site, c.void, cell.size, [cell.address, from.address], [order]);
    },
  }),
  atomic_exchange: row({
    params: ["object", "source", "result", "order?"],
    does: "Does both at once.",
    emit(site, object: BuiltinObject, source: BuiltinObject, result: BuiltinObject, input?: MemoryOrder): void {
      const { b } = site;
      const cell = cellOf(site, object, "the object", { writes: true });
      const from = companion(site, cell, source, "the source");
      const to = companion(site, cell, result, "the result", true);
      const order = orderOf(site, input, "update");
      if (fitsInstruction(cell)) store(b, exchangeUnit(site, cell, load(b, unitOf(cell), from), order), to);
      else callLibrary(site, c.void, cell.size, [cell.address, from.address, to.address], [order]);
    },
  }),
  atomic_compare_exchange: row({
    params: ["object", "expected", "source", "weak?", "success?", "failure?"],
    does: "As `atomic_compare_exchange_n`, for objects of any type, whose bytes it compares.",
    emit(
      site,
      object: BuiltinObject,
      expected: BuiltinObject,
      source: BuiltinObject,
      weak: Weak = false,
      success?: MemoryOrder,
      failure?: MemoryOrder,
    ): Int {
      const cell = cellOf(site, object, "the object", { writes: true });
      const old = companion(site, cell, expected, "the expected object", true);
      const from = companion(site, cell, source, "the source");
      const orders = exchangeOrders(site, success, failure);
      if (fitsInstruction(cell))
        return compareExchange(site, cell, old, load(site.b, unitOf(cell), from), weak, orders);
      return callLibrary(site, c.bool, cell.size, [cell.address, old.address, from.address], orders);
    },
  }),
  ...rowsFor(["atomic_fetch_", ""], UPDATES, (update: Update) => updating(update, false)),
  ...rowsFor(["atomic_", "_fetch"], UPDATES, (update: Update) => updating(update, true)),
  atomic_test_and_set: row({
    params: ["object", "order?"],
    does: "Sets a byte to 1, and gives as an `i1` whether it was set.",
    emit: (site, object: BuiltinObject, order?: MemoryOrder): Int =>
      site.b.icmp("ne", exchangeUnit(site, flagCell(site, object), i8.const(1), orderOf(site, order, "update")), 0),
  }),
  atomic_clear: row({
    params: ["object", "order?"],
    does: "Sets a byte to 0.",
    emit: (site, object: BuiltinObject, order?: MemoryOrder): void =>
      storeUnit(site, flagCell(site, object), i8.const(0), orderOf(site, order, "store")),
  }),
  ...rowsFor(["atomic_", "_fence"], { thread: undefined, signal: "singlethread" }, (syncScope) =>
    row({
      except: { bpf: "which has no fences", ...(syncScope && { nvptx: "which has no signals" }) },
      params: ["order?"],
      does: "Orders accesses against other threads, or against a signal handler.",
      emit(site, order?: MemoryOrder): void {
        const { ordering } = orderOf(site, order, "update");
        if (ordering !== "monotonic") site.b.fence(ordering, { syncScope });
      },
    }),
  ),
  atomic_always_lock_free: row({
    params: ["size", "object?"],
    does: "An `i1` constant: whether such an object never needs a lock.",
    emit: (site, size: BuiltinConstant, object: BuiltinObject | null = null): Int =>
      i1.const(isAlwaysLockFree(site, site.constant(size, "the size", 0, MOST_SIZE), object)),
  }),
  atomic_is_lock_free: row({
    params: ["size", "object?"],
    does: "The same as an `i1`, from libatomic where the answer may depend on the machine.",
    emit(site, size: BuiltinOperand, object: BuiltinObject | null = null): Int {
      const known = knownInteger(size);
      if (known !== undefined && isAlwaysLockFree(site, Number(known), object)) return i1.const(true);
      const address = object === null ? null : cellOf(site, object, "the object", { like: i8 }).address;
      return callLibrary(site, c.bool, site.scalar(size, "the size", c.size_t), [address], []);
    },
  }),
};

// `_Atomic` objects, through the `__atomic` builtins. An access with no order of its own is sequentially consistent.
import { type Place, temporary, zeroBytes } from "../../abi/emit/memory.ts";
import { isPowerOfTwo } from "../../abi/shapes.ts";
import { callBuiltin } from "../../builtins/index.ts";
import { isReal } from "../../c/check/conversions.ts";
import type { ArithmeticOperator, Update } from "../../c/syntax/tree.ts";
import type { CAtomicType, CType } from "../../c/types.ts";
import { CObject } from "../../interop/objects/object.ts";
import type { Value } from "../../ir/value.ts";
import { apply } from "./arithmetic.ts";
import { convert } from "./conversions.ts";
import type { Frame, Result } from "./frame.ts";
import { load, store } from "./lvalues.ts";

const ORDER = "seq_cst";
const FETCH_NAMES: Partial<Record<ArithmeticOperator, string>> = {
  "+": "add",
  "-": "sub",
  "&": "and",
  "|": "or",
  "^": "xor",
};

function plainType(type: CType): CType {
  return type.kind === "atomic" ? type.value : type;
}

/** Whether the builtins take a type's values directly. Those of other types go through memory. */
export function isAtomicScalar(f: Frame, type: CType): boolean {
  const plain = plainType(type);
  return (isReal(plain) || plain.kind === "pointer") && isPowerOfTwo(f.shape(type).size);
}

/** Private memory for a value of an atomic object. Its padding is zero, since a comparison sees that too. */
export function scratch(f: Frame, type: CType, value?: Result): CObject {
  const place = temporary(f.b, type, "atomic");
  if (value !== undefined) {
    zeroBytes(f.b, place, f.shape(type).size);
    store(f, place, plainType(type), value);
  }
  return new CObject(f.b, { ...type, const: false, volatile: false }, place);
}

export function readScratch(f: Frame, { place, type }: CObject): Result {
  return load(f, place, plainType(type));
}

export function loadAtomic(f: Frame, place: Place, type: CAtomicType): Result {
  const object = new CObject(f.b, type, place);
  if (isAtomicScalar(f, type)) return callBuiltin(f.b, "atomic_load_n", [object, ORDER]);
  const copy = scratch(f, type);
  callBuiltin(f.b, "atomic_load", [object, copy, ORDER]);
  return readScratch(f, copy);
}

export function storeAtomic(f: Frame, place: Place, type: CAtomicType, value: Result): void {
  const object = new CObject(f.b, type, place);
  if (isAtomicScalar(f, type)) callBuiltin(f.b, "atomic_store_n", [object, value, ORDER]);
  else callBuiltin(f.b, "atomic_store", [object, scratch(f, type, value), ORDER]);
}

/** A compound assignment: one instruction where there is one, and otherwise a loop around a compare-and-exchange. */
export function updateAtomic(
  f: Frame,
  place: Place,
  type: CAtomicType,
  update: Update,
  operand: Value,
  compute: (old: Value) => Value,
): { before: Value; after: Value } {
  const { b } = f;
  const object = new CObject(b, type, place);
  const name = FETCH_NAMES[update.operator];
  if (name && type.value.kind === "integer" && update.operand.type.kind === "integer") {
    const narrowed = convert(f, operand, update.operand.type, type.value);
    const before = callBuiltin(b, `atomic_fetch_${name}`, [object, narrowed, ORDER]);
    // Atomic arithmetic wraps, even when it is signed (C23 7.17.7.5).
    return { before, after: apply(b, update.operator, before, narrowed, false) };
  }
  const expected = scratch(f, type);
  const [retry, done] = [b.label("atomic.retry"), b.label("atomic.done")];
  callBuiltin(b, "atomic_load", [object, expected, ORDER]);
  b.place(retry);
  const before = readScratch(f, expected) as Value;
  const after = compute(before);
  const args = [object, expected, scratch(f, type, after), true, ORDER, ORDER];
  b.condBr(callBuiltin(b, "atomic_compare_exchange", args), done, retry);
  b.place(done);
  return { before, after };
}

// Between a value as it is written in IR and the C object or scalar that the convention passes.
import type { Operand } from "../../abi/emit/coerce.ts";
import {
  copyBytes,
  load,
  loadScalar,
  offsetPlace,
  type Place,
  storeValue,
  targetOf,
  temporary,
} from "../../abi/emit/memory.ts";
import { valueType } from "../../abi/ir-types.ts";
import { isAggregate } from "../../abi/shapes.ts";
import type { Builder } from "../../build/builder.ts";
import { sizeOf } from "../../c/layout.ts";
import { isSigned } from "../../c/resolve.ts";
import type { CType } from "../../c/types.ts";
import type { PointerType, Type } from "../../ir/types.ts";
import { Value } from "../../ir/value.ts";
import type { Arrangement } from "./matching.ts";
import type { ReadValue } from "./reading.ts";

/** The object that a `byval` or `sret` pointer points to. */
export function pointee(b: Builder, { type, attributes }: ReadValue, address: Value): Place {
  const align = Number(attributes.get("align") ?? b.module.dataLayout.alignOf(type));
  return { address: address as Value<PointerType>, align };
}

/** `value` as the C type `passed`, which for a variadic argument is the promoted one. */
export function toC(b: Builder, read: ReadValue, value: Value, passed: CType, into?: Place): Operand {
  const target = targetOf(b);
  if (read.inMemory) {
    const source = pointee(b, read, value);
    const copied = b.module.dataLayout.sizeOf(read.type);
    if (into === undefined && copied === sizeOf(passed, target)) return source;
    const place = into ?? temporary(b, passed);
    copyBytes(b, place, source, copied);
    return place;
  }
  if (isAggregate(passed)) {
    const place = into ?? temporary(b, passed);
    storeArranged(b, value, read.arrangement, place);
    return place;
  }
  const wanted = valueType(passed, target);
  if (value.type === wanted) return value;
  if (passed.kind === "bool") return b.icmp("ne", value, 0);
  if (wanted.kind === "float") return b.fpext(value, wanted);
  return wanted.kind === "integer" ? b.intCast(value, wanted, { signed: isSigned(read.cType, target) }) : value;
}

/** The reverse, for a value that is not in memory. */
export function fromC(b: Builder, read: ReadValue, operand: Operand): Value {
  const { type, cType } = read;
  if (!(operand instanceof Value) && isAggregate(cType)) return loadArranged(b, type, read.arrangement, operand);
  const scalar = operand instanceof Value ? operand : loadScalar(b, operand, cType);
  return scalar.type !== type && type.kind === "integer" ? b.zext(scalar, type) : scalar;
}

function storeArranged(b: Builder, value: Value, arrangement: Arrangement, place: Place): void {
  if (arrangement === "same") storeValue(b, value, place);
  else {
    for (const [index, part] of arrangement.entries()) {
      storeArranged(b, b.extractValue(value, index), part.arrangement, offsetPlace(b, place, part.offset));
    }
  }
}

function loadArranged(b: Builder, type: Type, arrangement: Arrangement, place: Place): Value {
  if (arrangement === "same") return load(b, type, place);
  let value: Value = type.poison();
  for (const [index, part] of arrangement.entries()) {
    const member = type.kind === "array" ? type.element : type.parts[index];
    value = b.insertValue(value, loadArranged(b, member, part.arrangement, offsetPlace(b, place, part.offset)), index);
  }
  return value;
}

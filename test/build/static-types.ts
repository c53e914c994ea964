// Compiled, never run: what TypeScript must take and what it must refuse.
import { type Builder, double, type IntegerType, i32, ptr, type Type, type Value, type ValueOf } from "irsmith";

export function staticTypes(b: Builder, unknown: Value, chosenAtRunTime: Type): Value<IntegerType> {
  const twice = <T extends IntegerType>(value: ValueOf<IntegerType, T>): Value<T> => b.add(value, value);
  b.fadd(unknown, b.load(chosenAtRunTime, unknown));
  b.add(b.load(chosenAtRunTime, ptr.null()), 1);
  // @ts-expect-error A known float is no integer.
  b.add(double.const(1), 1);
  // @ts-expect-error Nor is the result of a float operation.
  b.add(b.fmul(double.const(1), 2), 1);
  // @ts-expect-error An integer is no address.
  b.load(i32, i32.const(0));
  // @ts-expect-error `oeq` compares floats.
  b.icmp("oeq", unknown, unknown);
  return twice(i32.const(1));
}

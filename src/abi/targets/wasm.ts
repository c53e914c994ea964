// WebAssembly tool conventions, "Basic C ABI": function arguments and return values.
import { valueType } from "../ir-types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyArguments, classifyResult, type Subject } from "../rules.ts";
import { isAggregate, isEmptyRecord, singleElement } from "../shapes.ts";

export function classifyWasm(call: Call): Classified {
  return { result: classifyResult(call, classifyValue), args: classifyArguments(call, classifyValue) };
}

function classifyValue(value: Subject): Passing {
  const { type, target } = value;
  if (!isAggregate(type)) return value.scalar();
  if (isEmptyRecord(type)) return value.ignore("empty record");
  const element = singleElement(type, target);
  if (element) return value.coerce(valueType(element, target), "holds a single scalar");
  return value.indirect("aggregate that is not a single scalar", { byval: true });
}

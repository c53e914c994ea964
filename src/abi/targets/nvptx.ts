// NVIDIA's "PTX Writer's Guide to Interoperability", 3.2 "Parameter Passing".
import { sizeOf } from "../../c/layout.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { intType } from "../../ir/types.ts";
import { dataLayoutOf, valueType } from "../ir-types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { isAggregate } from "../shapes.ts";

export function classifyNvptx(call: Call): Classified {
  // Clang makes no exception here for an argument that cannot be copied.
  const args = call.args.map((type, index) => {
    const value = new Subject(type, call.target, "opaque argument");
    if (index >= call.fixedCount) return asItIs(value, "variadic arguments are packed by the back end");
    return isAggregate(type) ? value.indirect("aggregate", { byval: true }) : value.scalar();
  });
  return { result: classifyResult(call, result), args };
}

function result(value: Subject): Passing {
  return isAggregate(value.type) ? asItIs(value, "aggregates return as they are") : value.scalar();
}

/** PTX holds an aggregate as aligned bytes, so any type of its size and alignment will do. */
function asItIs(value: Subject, reason: string): Passing {
  const { type, target } = value;
  const words = () => {
    const word = Math.min(dataLayoutOf(target).alignOf(valueType(type, target)), 32);
    return arrayType(intType(word * 8), sizeOf(type, target) / word);
  };
  return value.directOr(words, reason);
}

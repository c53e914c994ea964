// NVIDIA's "PTX Writer's Guide to Interoperability", 3.2 "Parameter Passing".
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { isAggregate } from "../shapes.ts";

export function classifyNvptx(call: Call): Classified {
  // Clang makes no exception here for an argument that cannot be copied.
  const args = call.args.map((type, index) => {
    const value = new Subject(type, call.target, "opaque argument");
    if (index >= call.fixedCount) return value.direct("variadic arguments are packed by the back end");
    return isAggregate(type) ? value.indirect("aggregate", { byval: true }) : value.scalar();
  });
  return { result: classifyResult(call, result), args };
}

function result(value: Subject): Passing {
  return isAggregate(value.type) ? value.direct("aggregates return as they are") : value.scalar();
}

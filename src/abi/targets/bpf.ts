// The BPF ABI says nothing of aggregates, so these are the rules that Clang 22 follows.
import { sizeOf } from "../../c/layout.ts";
import { arrayType } from "../../ir/compound-types.ts";
import { i64, intType } from "../../ir/types.ts";
import type { Passing } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { isAggregate } from "../shapes.ts";

export function classifyBpf(call: Call): Classified {
  // Clang makes no exception here for an argument that cannot be copied.
  const args = call.args.map((type) => argument(new Subject(type, call.target, "argument")));
  return { result: classifyResult(call, result), args };
}

function result(value: Subject): Passing {
  return isAggregate(value.type) ? value.indirect("aggregates return in memory") : value.direct("scalar");
}

function argument(value: Subject): Passing {
  if (!isAggregate(value.type)) return value.scalar();
  const size = sizeOf(value.type, value.target);
  if (size === 0) return value.ignore("has no size");
  if (size > 16) return value.indirect("larger than 16 bytes", { byval: true });
  return value.coerce(size <= 8 ? intType(size * 8) : arrayType(i64, 2), "aggregate of at most 16 bytes");
}

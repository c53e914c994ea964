// The attributes of a lowered function or call: those that were written, as far as they still hold, and the convention's.
import { AttributeList, type AttributeSet } from "../../ir/attributes.ts";
import { isAsWritten, keepsItsTypes, type Reading, type ReadValue } from "./reading.ts";
import { LOWERED } from "./site.ts";

/** These speak of parameters by position, or of memory, which new pointers may now reach. */
const STALE = ["memory", "speculatable", "allocsize"];
const EXTENSIONS = ["signext", "zeroext"];

/** A value in `unextended` is left as it is, since its sign is unknown and its receiver counts on none. */
export function loweredAttributes(reading: Reading, unextended: ReadonlySet<ReadValue>): AttributeList {
  const { site, lowered } = reading;
  const { classification, prototype } = lowered;
  const isRewritten = !keepsItsTypes(reading);
  const merge = (value: ReadValue, wanted: AttributeSet): AttributeSet => {
    if (value.inMemory && !isRewritten) return value.attributes;
    const own = value.attributes.without(...(isRewritten ? ["returned"] : []));
    return unextended.has(value) ? own.with(wanted.without(...EXTENSIONS)) : own.without(...EXTENSIONS).with(wanted);
  };

  const params = prototype.params.map((_, index) => lowered.attributes.param(index));
  for (const [index, value] of reading.args.entries()) {
    const range = prototype.ranges[index];
    const isKept = isAsWritten(reading, value, classification.args[index], range);
    if (isKept) params[range.first] = merge(value, params[range.first]);
  }
  const isResultKept = isAsWritten(reading, reading.result, classification.result);
  let result = lowered.attributes.result;
  if (reading.result.inMemory && isResultKept) params[0] = merge(reading.result, params[0]);
  else if (isResultKept) result = merge(reading.result, result);

  const own = site.attributes.function;
  const ofFunction = isRewritten ? own.without(...STALE).with({ [LOWERED]: "" }) : own;
  return new AttributeList(ofFunction, result, params);
}

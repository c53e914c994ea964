import { MEMORY_SHIFTS, OTHER_MEMORY_SHIFT, WHOLE_OBJECT } from "../../ir/attribute-codecs.ts";
import { findAttributeByCode } from "../../ir/attribute-table.ts";
import {
  type Attribute,
  AttributeList,
  AttributeSet,
  type AttributeValue,
  checkAlignment,
} from "../../ir/attributes.ts";
import { ATTRIBUTE_FORM, MEMORY_VERSIONS, RECORD } from "../codes.ts";
import type { ReadContext } from "./context.ts";
import { END_OF_BLOCK } from "./record-reader.ts";

export interface AttributeGroup {
  /** 0 for the function, 1 for the result, and a parameter's index + 2. */
  readonly place: number;
  readonly set: AttributeSet;
}

/** Up to LLVM 20, what is now `captures(none)`. */
const NOCAPTURE = 11;
const CAPTURES = 102;
/** A list is stored densely here but not in the file, so this keeps one record from asking for gigabytes. */
const MAX_PARAMETERS = 2 ** 16;

export function readAttributeGroups(context: ReadContext, groups: Map<number, AttributeGroup>): void {
  const { input } = context;
  input.enterBlock();
  for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
    if (code !== RECORD.attributeGroup) continue;
    const id = input.next();
    const place = (input.next() + 1) >>> 0;
    if (place >= MAX_PARAMETERS + 2) input.fail(`only the first ${MAX_PARAMETERS} parameters can have attributes`);
    const entries: Attribute[] = [];
    while (input.left > 0) entries.push(readAttribute(context));
    groups.set(id, { place, set: AttributeSet.of(entries) });
  }
}

export function readAttributeLists(context: ReadContext, groups: ReadonlyMap<number, AttributeGroup>): void {
  const { input } = context;
  input.enterBlock();
  for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
    if (code !== RECORD.attributeList) input.fail(`attribute record ${code} is unknown`);
    const sets = [AttributeSet.empty, AttributeSet.empty];
    while (input.left > 0) {
      const { place, set } = groups.get(input.next()) ?? input.fail("a group of attributes is not defined");
      while (sets.length <= place) sets.push(AttributeSet.empty);
      sets[place] = sets[place].with(set);
    }
    context.attributeLists.push(new AttributeList(sets[0], sets[1], sets.slice(2)));
  }
}

function readAttribute(context: ReadContext): Attribute {
  const { input } = context;
  const form = input.next();
  if (form === ATTRIBUTE_FORM.key || form === ATTRIBUTE_FORM.keyAndValue) {
    const name = input.nextTerminatedText();
    return { name, info: undefined, value: form === ATTRIBUTE_FORM.key ? "" : input.nextTerminatedText() };
  }
  const code = input.next();
  const info = findAttributeByCode(code === NOCAPTURE ? CAPTURES : code) ?? input.fail(`attribute ${code} is unknown`);
  const { name } = info;
  if (code === NOCAPTURE && form === ATTRIBUTE_FORM.flag) return { name, info, value: 0 };
  if (name === "dead_on_return" && form === ATTRIBUTE_FORM.flag) return { name, info, value: WHOLE_OBJECT };
  if (form !== ATTRIBUTE_FORM[info.form === "packed" ? "integer" : info.form]) {
    input.fail(`the attribute ${name} has the wrong form`);
  }
  return { name, info, value: readValue(context, name, form) };
}

function readValue(context: ReadContext, name: string, form: number): AttributeValue {
  const { input } = context;
  switch (form) {
    case ATTRIBUTE_FORM.flag:
      return true;
    case ATTRIBUTE_FORM.type:
      return context.nextType();
    case ATTRIBUTE_FORM.range:
      return input.nextRange(input.next());
    case ATTRIBUTE_FORM.ranges: {
      const count = input.next() >>> 0;
      const bits = input.next();
      if (count > input.left) input.fail("a record has too few operands");
      return Array.from({ length: count }, () => input.nextRange(bits));
    }
  }
  if (name === "memory") {
    const effects = input.next();
    return input.upperHalf >= MEMORY_VERSIONS.errno ? effects : upgradeMemory(effects);
  }
  const value = input.nextInteger();
  if (name === "align" || name === "alignstack") checkAlignment(Number(value));
  return value;
}

/** Up to LLVM 20, all other memory had the bits that are now those of `errno`. */
function upgradeMemory(effects: number): number {
  const other = (effects >> MEMORY_SHIFTS.errnomem) & 3;
  return (effects & 0x3f) | (other << OTHER_MEMORY_SHIFT);
}

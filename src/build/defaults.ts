import { AttributeList, AttributeSet } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { Target } from "../target/target.ts";

const defaults = new WeakMap<Target, AttributeList>();

/** Gives a definition the attributes that its target needs. Those that it has already win. */
export function addDefaultAttributes(fn: IRFunction): void {
  const { target } = fn.module;
  if (target === undefined) return;
  let list = defaults.get(target);
  if (list === undefined) {
    list = new AttributeList(AttributeSet.from(target.functionAttributes), AttributeSet.empty, []);
    defaults.set(target, list);
  }
  fn.attributes = list.with(fn.attributes);
}

// The attributes that Clang gives every function it defines, where the platform depends on them.

import { AttributeList, AttributeSet } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { IRModule } from "../ir/module.ts";
import type { Target } from "../target/target.ts";

const listsByTarget = new WeakMap<Target, AttributeList>();

function defaultsOf(target: Target): AttributeList {
  let list = listsByTarget.get(target);
  if (list === undefined) {
    const { unwindTables, framePointer } = target.platform;
    const attributes = AttributeSet.from({
      ...target.functionAttributes,
      ...(unwindTables !== "none" && { uwtable: unwindTables === "async" || unwindTables }),
      ...(framePointer !== "none" && { "frame-pointer": framePointer }),
    });
    list = new AttributeList(attributes, AttributeSet.empty, []);
    listsByTarget.set(target, list);
  }
  return list;
}

/** Gives a definition its target's CPU, features, unwind tables and frame pointer. Attributes that it has win. */
export function addDefaultAttributes(fn: IRFunction): void {
  const { target } = fn.module;
  fn.lacksTargetDefaults = target === undefined;
  if (target !== undefined) fn.attributes = defaultsOf(target).with(fn.attributes);
}

function awaitingTarget(functions: readonly IRFunction[]): IRFunction[] {
  return functions.filter((fn) => fn.lacksTargetDefaults && fn.firstBlock !== undefined);
}

/** Gives the defaults to the functions that were built before a module got its target. */
export function addMissingDefaults(module: IRModule): void {
  for (const fn of awaitingTarget(module.functions)) addDefaultAttributes(fn);
}

/** Runs `write` while the functions that were built with no target have the defaults of the one they will run on. */
export function withDefaultsOf<R>(target: Target, functions: readonly IRFunction[], write: () => R): R {
  const saved = awaitingTarget(functions).map((fn) => ({ fn, attributes: fn.attributes }));
  for (const { fn, attributes } of saved) fn.attributes = defaultsOf(target).with(attributes);
  try {
    return write();
  } finally {
    for (const { fn, attributes } of saved) fn.attributes = attributes;
  }
}

// Most properties of a function are plain fields, so nothing stops an edit after a stream has written them. The stream
// records them here, and compares at its end.

import { passingAttributes } from "../build/calls.ts";
import type { AttributeList } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import { spellName } from "../ir/spelling.ts";
import { UsageError } from "../support/errors.ts";

/** All that a function's heading shows, apart from what has a setter that refuses the edit itself. */
const HEADING = [
  "linkage",
  "visibility",
  "dllStorage",
  "unnamedAddr",
  "dsoLocal",
  "partition",
  "section",
  "comdat",
  "align",
  "callingConvention",
  "gc",
  "attachments",
] as const satisfies readonly (keyof IRFunction)[];

/** What a call had to match in its callee. */
interface Convention {
  readonly callingConvention: IRFunction["callingConvention"];
  readonly attributes: AttributeList;
}

/** The names of the attributes that say how values are passed, place by place. */
function spellPassing(list: AttributeList): string {
  const { result, params } = passingAttributes(list);
  return [result, ...params].map((set) => set.entries.map(({ name }) => name).join(" ")).join();
}

/** Remembers what a stream's text says about functions, and refuses a module that no longer agrees. */
export class WrittenFunctions {
  private readonly headings = new Map<IRFunction, readonly unknown[]>();
  private readonly callees = new Map<IRFunction, Convention>();

  has(fn: IRFunction): boolean {
    return this.headings.has(fn);
  }

  addDefinition(fn: IRFunction): void {
    this.headings.set(
      fn,
      HEADING.map((key) => fn[key]),
    );
    this.checkCallee(fn);
    this.callees.delete(fn);
  }

  /** Records a function that written code calls. */
  addCallee(callee: IRFunction): void {
    if (this.has(callee) || this.callees.has(callee)) return;
    this.callees.set(callee, { callingConvention: callee.callingConvention, attributes: callee.attributes });
  }

  check(): void {
    for (const [fn, values] of this.headings) {
      const changed = HEADING.find((key, index) => fn[key] !== values[index]);
      if (changed === undefined) continue;
      throw new UsageError(
        `The ${changed} of @${spellName(fn.name)} changed after the stream wrote the function. Set it before that.`,
      );
    }
    for (const callee of this.callees.keys()) this.checkCallee(callee);
  }

  checkCallee(callee: IRFunction): void {
    const called = this.callees.get(callee);
    if (called === undefined) return;
    const passesAlike = spellPassing(called.attributes) === spellPassing(callee.attributes);
    if (passesAlike && called.callingConvention === callee.callingConvention) return;
    throw new UsageError(
      `The ${passesAlike ? "calling convention" : "parameter or result attributes"} of @${spellName(callee.name)} ` +
        "changed after the stream wrote a call of it. Declare the function as it will be defined.",
    );
  }
}

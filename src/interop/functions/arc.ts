// The parts of Objective-C's automatic reference counting that belong to a call (Clang's "Objective-C Automatic
// Reference Counting": "Passing to an out parameter by writeback" and "Unretained return values").

import { targetOf } from "../../abi/emit/memory.ts";
import type { Builder } from "../../build/builder.ts";
import { functionType } from "../../ir/compound-types.ts";
import { IRFunction } from "../../ir/function.ts";
import { inlineAsm } from "../../ir/inline-asm.ts";
import { Instruction } from "../../ir/instruction.ts";
import { ptr, voidType } from "../../ir/types.ts";
import { hasUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import type { Architecture } from "../../target/target.ts";

export const OWNERSHIPS = ["strong", "weak", "unretained"] as const;

/** Options of `writeBack`. */
export interface WriteBackOptions {
  /** How the variable holds its object. Defaults to `"strong"`. `"unretained"` needs no Objective-C runtime. */
  readonly ownership?: (typeof OWNERSHIPS)[number];
  /** The callee only writes, so it is given null in place of the variable's value. */
  readonly outOnly?: boolean;
}

/** An out-parameter that is passed by write-back. `writeBack` makes one. */
export class CWriteBack {
  /** The address of the variable, which may be null. */
  readonly variable: Value;
  /** @internal */
  readonly options: WriteBackOptions;

  /** @internal */
  constructor(variable: Value, options: WriteBackOptions) {
    this.variable = variable;
    this.options = options;
  }
}

/** What stands in for the variable during a call, and the code to emit after it. */
export interface WriteBackArgument {
  readonly argument: Value;
  finish(): void;
}

export function beginWriteBack(b: Builder, writeBack: CWriteBack): WriteBackArgument {
  const { variable, options } = writeBack;
  if (variable.kind === "zero") return { argument: variable, finish: () => undefined };
  const { ownership = "strong", outOnly = false } = options;
  const temporary = b.alloca(ptr, "writeback");
  const isLocal = variable instanceof Instruction && variable.opcode === "alloca";
  const isPresent = isLocal ? undefined : b.icmp("ne", variable, ptr.null());
  const ifPresent = (emit: () => unknown) => (isPresent ? b.if(isPresent, emit) : emit());
  const argument = isPresent ? b.select(isPresent, temporary, ptr.null()) : temporary;

  let retained: Value | undefined;
  if (outOnly) {
    b.store(ptr.null(), temporary);
  } else if (ownership === "weak") {
    const loadWeak = () => b.intrinsic("objc.loadWeakRetained", [variable]);
    retained = isPresent ? b.ifValue(isPresent, loadWeak, () => ptr.null()) : loadWeak();
    b.store(retained, temporary);
  } else {
    ifPresent(() => b.store(b.load(ptr, variable), temporary));
  }

  const finish = () =>
    void ifPresent(() => {
      const value = b.load(ptr, temporary);
      if (ownership === "unretained") b.store(value, variable);
      else b.intrinsic(ownership === "weak" ? "objc.storeWeak" : "objc.storeStrong", [variable, value]);
      if (retained) b.intrinsic("objc.release", [retained]);
    });
  return { argument, finish };
}

/** The runtime looks for this instruction after the call, to hand the object over without the autorelease pool. */
const MARKERS: Partial<Record<Architecture, string>> = {
  aarch64: "mov\tfp, fp",
  armv7: "mov\tr7, r7",
  i686: "movl\t%ebp, %ebp",
};

/** Takes ownership of the autoreleased object that a call has just returned. */
export function retainAutoreleased(b: Builder, result: Value): Value {
  const { arch } = targetOf(b);
  const marker = MARKERS[arch];
  if (marker) {
    const code = `${marker}\t\t// marker for objc_retainAutoreleaseReturnValue`;
    b.call(inlineAsm(functionType(voidType, []), code, "", { sideEffects: true }));
  }
  // On x86-64 the runtime looks for the call itself, which must not become a jump.
  return b.intrinsic("objc.retainAutoreleasedReturnValue", [result], {
    tail: arch === "x86_64" ? "notail" : undefined,
  });
}

/** Gives up ownership of an object that is about to be returned. A retain just before it becomes part of the same call. */
export function autorelease(b: Builder, object: Value): Value {
  const { before, block } = b.position;
  const previous: Instruction | undefined = before ? before.previous : block.last;
  const isRetain =
    previous?.isCall && previous.callee instanceof IRFunction && previous.callee.name === "llvm.objc.retain";
  if (previous !== object || !isRetain || hasUses(previous)) {
    return b.intrinsic("objc.autoreleaseReturnValue", [object], { tail: "tail" });
  }
  const [unowned] = previous.args;
  previous.erase();
  return b.intrinsic("objc.retainAutoreleaseReturnValue", [unowned], { tail: "tail" });
}

// The C runtime of Windows unwinds the stack in `longjmp`, so its `_setjmp` takes a hidden second argument: the frame
// to unwind to. Microsoft's header declares one parameter, and leaves the other to the compiler.
import { targetOf } from "../../abi/emit/memory.ts";
import type { Builder } from "../../build/builder.ts";
import { c } from "../../c/constructors.ts";
import type { CFunctionType } from "../../c/types.ts";
import { IRFunction } from "../../ir/function.ts";
import { i32, ptr } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";
import type { CallRequest } from "./call.ts";
import { declareFunction } from "./declare.ts";

const WITH_FRAME = c.function(c.int, [c.voidPointer, c.voidPointer], { returnsTwice: true });
/** The second argument counts those that follow it. */
const WITH_COUNT = c.function(c.int, [c.voidPointer, c.int], { variadic: true, returnsTwice: true });

/** Whether the target's C runtime has a function of this name that takes the hidden argument. */
export function takesHiddenFrame(name: string, { platform }: Target): boolean {
  if (name === "_setjmp") return platform.libc === "msvcrt" || platform.libc === "mingw";
  return name === "_setjmpex" && platform.libc === "msvcrt";
}

/** The call that Clang makes in place of one to `_setjmp` or `_setjmpex` on Windows. Any other stays as it is. */
export function withHiddenFrame(b: Builder, request: CallRequest): CallRequest {
  const { name, callee, args, type, nonCopyable } = request;
  const target = targetOf(b);
  if (!name || !takesHiddenFrame(name, target) || args.length !== 1 || type.params.length > 1) return request;
  const { family, pointerBits } = target;
  if (!(callee instanceof IRFunction) || !callee.isDeclaration) return request;

  const redirect = (symbol: string, signature: CFunctionType) => {
    const own = b.module.getGlobal(symbol);
    return own instanceof IRFunction ? own : declareFunction(b.module, { name: symbol, type: signature }, nonCopyable);
  };
  if (pointerBits === 32 && name === "_setjmp") {
    return { ...request, callee: redirect("_setjmp3", WITH_COUNT), type: WITH_COUNT, args: [args[0], 0] };
  }
  const isArm = family === "aarch64";
  const frame = b.intrinsic(isArm ? "sponentry" : "frameaddress", isArm ? [] : [i32.const(0)], { returns: ptr });
  const symbol = isArm ? "_setjmpex" : name;
  return { ...request, callee: redirect(symbol, WITH_FRAME), type: WITH_FRAME, args: [args[0], frame] };
}

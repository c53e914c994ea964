// Each module has its own `atexit`, so that its handlers run before its code is freed.
import type { Target } from "../../../target/target.ts";
import { wordOf } from "./system.ts";

export const MODULE_HANDLE = "__dso_handle";
export const EXIT_HANDLER_SYMBOLS = ["atexit", "__cxa_atexit", MODULE_HANDLE];
export const RUN_EXIT_HANDLERS = "irsmith.run_exit_handlers";

/** The definitions are weak, since a module may have some of its own. */
export function exitHandlersIR(target: Target): string {
  const word = wordOf(target);
  const wordSize = target.pointerBits / 8;
  return `
%handler = type { ptr, ptr, ptr } ; the one before it, the function, its argument

@${MODULE_HANDLE} = weak global ptr @${MODULE_HANDLE}
@latest = internal global ptr null

declare ptr @malloc(${word})
declare void @free(ptr)

define internal i32 @add(ptr %function, ptr %argument) {
  %handler = call ptr @malloc(${word} ${3 * wordSize})
  %failed = icmp eq ptr %handler, null
  br i1 %failed, label %fail, label %fill
fill:
  %function.at = getelementptr %handler, ptr %handler, i32 0, i32 1
  %argument.at = getelementptr %handler, ptr %handler, i32 0, i32 2
  store ptr %function, ptr %function.at
  store ptr %argument, ptr %argument.at
  br label %push
push:
  %before = load atomic ptr, ptr @latest monotonic, align ${wordSize}
  store ptr %before, ptr %handler
  %outcome = cmpxchg ptr @latest, ptr %before, ptr %handler release monotonic
  %pushed = extractvalue { ptr, i1 } %outcome, 1
  br i1 %pushed, label %done, label %push
done:
  ret i32 0
fail:
  ret i32 -1
}

define weak i32 @atexit(ptr %function) {
  %status = call i32 @add(ptr %function, ptr null)
  ret i32 %status
}

define weak i32 @__cxa_atexit(ptr %function, ptr %argument, ptr %module) {
  %status = call i32 @add(ptr %function, ptr %argument)
  ret i32 %status
}

; A handler may add others, which run next.
define void @"${RUN_EXIT_HANDLERS}"() {
  br label %next
next:
  %handler = load atomic ptr, ptr @latest acquire, align ${wordSize}
  %is_end = icmp eq ptr %handler, null
  br i1 %is_end, label %done, label %pop
pop:
  %before = load ptr, ptr %handler
  %outcome = cmpxchg ptr @latest, ptr %handler, ptr %before acquire monotonic
  %popped = extractvalue { ptr, i1 } %outcome, 1
  br i1 %popped, label %run, label %next
run:
  %function.at = getelementptr %handler, ptr %handler, i32 0, i32 1
  %argument.at = getelementptr %handler, ptr %handler, i32 0, i32 2
  %function = load ptr, ptr %function.at
  %argument = load ptr, ptr %argument.at
  call void @free(ptr %handler)
  call void %function(ptr %argument)
  br label %next
done:
  ret void
}`;
}

// LLVM ends the process on a fatal error, such as an intrinsic that the processor lacks. Its handler may jump out
// instead, as Clang's does, at the price of leaking what LLVM was working on.
import type { Target } from "../../../target/target.ts";
import { systemIR, wordOf } from "./system.ts";

/** Takes a function, a place for its result and its arguments. Gives null, or the text of a fatal error. */
export const GUARD = "irsmith.guard";
export const GUARDED_ARGUMENTS = 5;

/** For POSIX systems. It needs `LLVMInstallFatalErrorHandler`. */
export function fatalErrorsIR(target: Target): string {
  const word = wordOf(target);
  const args = Array.from({ length: GUARDED_ARGUMENTS }, (_, index) => `ptr %argument${index}`).join(", ");
  return `${systemIR(target)}
%rescue = type { ptr, [1024 x i8] } ; the error's text, and room for any system's jmp_buf

@key = internal global ${word} 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @start, ptr null }]

declare void @LLVMInstallFatalErrorHandler(ptr)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32)
declare ptr @strdup(ptr)
declare i32 @dprintf(i32, ptr, ...)
@format = private constant [16 x i8] c"LLVM ERROR: %s\\0A\\00"

define internal void @start() {
  call void @create_key(ptr @key, ptr null)
  call void @LLVMInstallFatalErrorHandler(ptr @handle)
  ret void
}

define internal void @handle(ptr %reason) {
  %key = load ${word}, ptr @key
  %rescue = call ptr @get_key(${word} %key)
  %is_guarded = icmp ne ptr %rescue, null
  br i1 %is_guarded, label %jump, label %print
jump:
  %text = call ptr @strdup(ptr %reason)
  store volatile ptr %text, ptr %rescue
  %buffer = getelementptr %rescue, ptr %rescue, i32 0, i32 1
  call void @_longjmp(ptr %buffer, i32 1)
  unreachable
print:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @format, ptr %reason)
  ret void
}

define ptr @${GUARD}(ptr %function, ptr %result, ${args}) {
  %rescue = alloca %rescue, align 16
  store volatile ptr null, ptr %rescue
  %buffer = getelementptr %rescue, ptr %rescue, i32 0, i32 1
  %jumped = call i32 @_setjmp(ptr %buffer) returns_twice
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %call, label %done
call:
  %key = load ${word}, ptr @key
  call void @set_key(${word} %key, ptr %rescue)
  %value = call ptr %function(${args})
  store ptr %value, ptr %result
  br label %done
done:
  %same_key = load ${word}, ptr @key
  call void @set_key(${word} %same_key, ptr null)
  %text = load volatile ptr, ptr %rescue
  ret ptr %text
}`;
}

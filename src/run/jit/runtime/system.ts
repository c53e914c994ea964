// The JIT's runtime is IR, compiled by the JIT itself when it is first needed. This is what it needs of the system.
import type { Target } from "../../../target/target.ts";

/** As much as a program's main thread usually has. */
export const STACK_SIZE = 8 << 20;

/** The integer type that is as wide as a pointer. */
export const wordOf = (target: Target): string => `i${target.pointerBits}`;

/** `pthread_key_t` is an int on Linux and a long on macOS. A zeroed word serves for both on a little-endian machine. */
const posix = (word: string) => `
declare ${word} @pthread_self()
declare i32 @sched_yield()
declare i32 @usleep(i32)
declare i32 @pthread_key_create(ptr, ptr)
declare ptr @pthread_getspecific(${word})
declare i32 @pthread_setspecific(${word}, ptr)
declare i32 @pthread_attr_init(ptr)
declare i32 @pthread_attr_setstacksize(ptr, ${word})
declare i32 @pthread_attr_destroy(ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_detach(${word})

define internal ${word} @current_thread() {
  %thread = call ${word} @pthread_self()
  ret ${word} %thread
}
define internal void @yield() {
  call i32 @sched_yield()
  ret void
}
define internal void @sleep_a_millisecond() {
  call i32 @usleep(i32 1000)
  ret void
}
define internal void @create_key(ptr %key, ptr %destructor) {
  call i32 @pthread_key_create(ptr %key, ptr %destructor)
  ret void
}
define internal ptr @get_key(${word} %key) alwaysinline {
  %value = call ptr @pthread_getspecific(${word} %key)
  ret ptr %value
}
define internal void @set_key(${word} %key, ptr %value) {
  call i32 @pthread_setspecific(${word} %key, ptr %value)
  ret void
}
define internal ${word} @start_thread(ptr %function, ptr %argument) {
  %attributes = alloca [128 x i8], align 16
  %place = alloca ${word}
  call i32 @pthread_attr_init(ptr %attributes)
  call i32 @pthread_attr_setstacksize(ptr %attributes, ${word} ${STACK_SIZE})
  %error = call i32 @pthread_create(ptr %place, ptr %attributes, ptr %function, ptr %argument)
  call i32 @pthread_attr_destroy(ptr %attributes)
  %ok = icmp eq i32 %error, 0
  br i1 %ok, label %started, label %failed
started:
  %thread = load ${word}, ptr %place
  call i32 @pthread_detach(${word} %thread)
  ret ${word} %thread
failed:
  ret ${word} 0
}`;

/** 0x10000 is STACK_SIZE_PARAM_IS_A_RESERVATION. */
const windows = (word: string) => `
declare i32 @GetCurrentThreadId()
declare i32 @SwitchToThread()
declare void @Sleep(i32)
declare i32 @FlsAlloc(ptr)
declare ptr @FlsGetValue(i32)
declare i32 @FlsSetValue(i32, ptr)
declare ptr @CreateThread(ptr, ${word}, ptr, ptr, i32, ptr)
declare i32 @CloseHandle(ptr)

define internal ${word} @current_thread() {
  %id = call i32 @GetCurrentThreadId()
  %thread = zext i32 %id to ${word}
  ret ${word} %thread
}
define internal void @yield() {
  call i32 @SwitchToThread()
  ret void
}
define internal void @sleep_a_millisecond() {
  call void @Sleep(i32 1)
  ret void
}
define internal void @create_key(ptr %key, ptr %destructor) {
  %index = call i32 @FlsAlloc(ptr %destructor)
  store i32 %index, ptr %key
  ret void
}
define internal ptr @get_key(${word} %key) alwaysinline {
  %index = trunc ${word} %key to i32
  %value = call ptr @FlsGetValue(i32 %index)
  ret ptr %value
}
define internal void @set_key(${word} %key, ptr %value) {
  %index = trunc ${word} %key to i32
  call i32 @FlsSetValue(i32 %index, ptr %value)
  ret void
}
define internal ${word} @start_thread(ptr %function, ptr %argument) {
  %place = alloca i32
  %handle = call ptr @CreateThread(ptr null, ${word} ${STACK_SIZE}, ptr %function, ptr %argument, i32 ${0x10000}, ptr %place)
  %ok = icmp ne ptr %handle, null
  br i1 %ok, label %started, label %failed
started:
  call i32 @CloseHandle(ptr %handle)
  %id = load i32, ptr %place
  %thread = zext i32 %id to ${word}
  ret ${word} %thread
failed:
  ret ${word} 0
}`;

/** Each lock is held for a few instructions, and needs no setting up. */
const SPIN_LOCK = `
define internal void @lock(ptr %lock) {
  br label %try
try:
  %was = atomicrmw xchg ptr %lock, i32 1 acquire
  %got = icmp eq i32 %was, 0
  br i1 %got, label %done, label %wait
wait:
  call void @yield()
  br label %try
done:
  ret void
}
define internal void @unlock(ptr %lock) {
  store atomic i32 0, ptr %lock release, align 4
  ret void
}`;

/** Internal functions for threads, their keys and locks. `@start_thread` gives the new thread's id, or 0. */
export function systemIR(target: Target): string {
  return (target.objectFormat === "coff" ? windows : posix)(wordOf(target)) + SPIN_LOCK;
}

// Carries a callback to JavaScript's thread. On that thread it is a plain call. Any other thread puts a request in a
// mailbox, wakes the event loop and waits. koffi can do that too, but it waits for ever when JavaScript's thread is
// blocked, and aborts the process when that thread has ended.
import type { Target } from "../../../target/target.ts";
import { MOST_SCALAR_PARAMS } from "../machine.ts";
import { systemIR, wordOf } from "./system.ts";

/** A frame has a slot for the result, and then one for each argument. */
export const SLOT_SIZE = 8;
export const FRAME_SIZE = (1 + MOST_SCALAR_PARAMS) * SLOT_SIZE;

/** The 32-bit cells that JavaScript and the runtime share, by index. */
export const CELLS = {
  /** How many synchronous calls JavaScript's thread is inside. It cannot serve the mailbox until they return. */
  busy: 0,
  /** Set when there is something to do as a synchronous call returns. */
  attention: 1,
  /** Set when a thread has given up waiting for a synchronous call to return. */
  refused: 2,
  /** Set once JavaScript has ended. A callback then returns zero. */
  closed: 3,
} as const;

/** The byte offsets of the rest of the shared memory, which holds the callback that JavaScript is to run. */
export const SHARED = { callback: 16, thread: 24, frame: 32, size: 32 + FRAME_SIZE } as const;

/** How long a thread waits for a synchronous call, which may itself be waiting for that thread. */
export const PATIENCE_SECONDS = 2;
/** JavaScript usually answers within microseconds, so a thread yields this many times before it starts to sleep. */
const YIELDS = 500;

export const MAILBOX_SYMBOLS = ["open", "callback", "serve", "spawn", "finish"].map((name) => `irsmith.${name}`);

/** It needs `irsmith.shared`, the shared memory, and `irsmith.dispatch`, which runs the callback described there. */
export function mailboxIR(target: Target): string {
  const word = wordOf(target);
  const shared = (offset: number) => `getelementptr (i8, ptr @irsmith.shared, i32 ${offset})`;
  const cell = (name: keyof typeof CELLS) => shared(4 * CELLS[name]);
  const isSet = (name: keyof typeof CELLS) => `
  %${name}.value = load atomic i32, ptr ${cell(name)} seq_cst, align 4
  %${name} = icmp ne i32 %${name}.value, 0`;
  const set = (name: keyof typeof CELLS) => `store atomic i32 1, ptr ${cell(name)} seq_cst, align 4`;
  // Windows sleeps for a whole tick of its clock.
  const patience = (PATIENCE_SECONDS * 1000) / (target.objectFormat === "coff" ? 16 : 1);

  return `${systemIR(target)}
%request = type { ptr, ptr, ${word}, i32 } ; the callback, its frame, the thread that waits, whether it was served

@irsmith.shared = external global i8
@home_thread = internal global ${word} 0
@mailbox = internal global ptr null
@served = internal global i32 0
@running = internal global i32 0
@waker = internal global ptr null
@waker_guard = internal global i32 0
@is_waking = internal global i32 0
@name = private constant [7 x i8] c"irsmith"

declare void @irsmith.dispatch()
declare ptr @memcpy(ptr, ptr, ${word})
declare i64 @llvm.ctpop.i64(i64)
declare i32 @napi_add_env_cleanup_hook(ptr, ptr, ptr)
declare i32 @napi_throw(ptr, ptr)
declare i32 @napi_create_function(ptr, ptr, ${word}, ptr, ptr, ptr)
declare i32 @napi_create_int32(ptr, i32, ptr)
declare i32 @napi_create_string_utf8(ptr, ptr, ${word}, ptr)
declare i32 @napi_create_threadsafe_function(ptr, ptr, ptr, ptr, ${word}, ${word}, ptr, ptr, ptr, ptr, ptr)
declare i32 @napi_unref_threadsafe_function(ptr, ptr)
declare i32 @napi_call_threadsafe_function(ptr, ptr, i32)

; koffi runs C on a stack of its own, where V8 cannot run JavaScript, and making the waker runs any async hooks. So this
; only makes a function for JavaScript to call, and throws it, since koffi has no way to return a JavaScript value.
define void @irsmith.open(ptr %env) {
  %opener.at = alloca ptr
  call i32 @napi_create_function(ptr %env, ptr @name, ${word} 7, ptr @opener, ptr null, ptr %opener.at)
  %opener = load ptr, ptr %opener.at
  call i32 @napi_throw(ptr %env, ptr %opener)
  ret void
}

; Called once, on JavaScript's thread. It gives Node-API's status.
define internal ptr @opener(ptr %env, ptr %arguments) {
  %value.at = alloca ptr
  %thread = call ${word} @current_thread()
  store ${word} %thread, ptr @home_thread
  call i32 @napi_create_string_utf8(ptr %env, ptr @name, ${word} 7, ptr %value.at)
  %name = load ptr, ptr %value.at
  %status = call i32 @napi_create_threadsafe_function(
    ptr %env, ptr null, ptr null, ptr %name, ${word} 0, ${word} 1, ptr null, ptr @close, ptr null, ptr @woken, ptr @waker)
  %waker = load ptr, ptr @waker
  call i32 @napi_unref_threadsafe_function(ptr %env, ptr %waker)
  ; Deno does not finalise the waker of a worker that is terminated.
  call i32 @napi_add_env_cleanup_hook(ptr %env, ptr @mark_closed, ptr null)
  call i32 @napi_create_int32(ptr %env, i32 %status, ptr %value.at)
  %result = load ptr, ptr %value.at
  ret ptr %result
}

define internal void @mark_closed(ptr %data) {
  call void @lock(ptr @waker_guard)
  ${set("closed")}
  call void @unlock(ptr @waker_guard)
  ret void
}

; Node-API calls this as JavaScript's thread ends. Asynchronous calls use its memory, so they have to end first.
define internal void @close(ptr %env, ptr %data, ptr %hint) {
  call void @mark_closed(ptr null)
  br label %check
check:
  %running = load atomic i32, ptr @running seq_cst, align 4
  %is_idle = icmp eq i32 %running, 0
  br i1 %is_idle, label %done, label %wait
wait:
  call void @sleep_a_millisecond()
  br label %check
done:
  ret void
}

define internal void @wake() {
  ${set("attention")}
  call void @lock(ptr @waker_guard)
  %was_waking = atomicrmw xchg ptr @is_waking, i32 1 seq_cst
  %is_first = icmp eq i32 %was_waking, 0
  ${isSet("closed")}
  %is_needed = select i1 %closed, i1 false, i1 %is_first
  br i1 %is_needed, label %call, label %done
call:
  %waker = load ptr, ptr @waker
  %status = call i32 @napi_call_threadsafe_function(ptr %waker, ptr null, i32 0)
  %is_closing = icmp ne i32 %status, 0
  br i1 %is_closing, label %closing, label %done
closing:
  ${set("closed")}
  br label %done
done:
  call void @unlock(ptr @waker_guard)
  ret void
}

define internal void @woken(ptr %env, ptr %function, ptr %context, ptr %data) {
  store atomic i32 0, ptr @is_waking seq_cst, align 4
  %is_alive = icmp ne ptr %env, null
  br i1 %is_alive, label %serve, label %done
serve:
  call void @irsmith.serve()
  br label %done
done:
  ret void
}

; Runs a callback, on JavaScript's thread. The result stays zero if JavaScript does not run.
define internal void @relay(ptr %callback, ptr %frame, ${word} %thread) {
  store ptr %callback, ptr ${shared(SHARED.callback)}
  store ${word} %thread, ptr ${shared(SHARED.thread)}
  call ptr @memcpy(ptr ${shared(SHARED.frame)}, ptr %frame, ${word} ${FRAME_SIZE})
  call void @irsmith.dispatch()
  %result = load i64, ptr ${shared(SHARED.frame)}
  store i64 %result, ptr %frame
  ret void
}

define void @irsmith.serve() {
  %request = atomicrmw xchg ptr @mailbox, ptr null seq_cst
  %is_empty = icmp eq ptr %request, null
  br i1 %is_empty, label %done, label %serve
serve:
  %frame.at = getelementptr %request, ptr %request, i32 0, i32 1
  %thread.at = getelementptr %request, ptr %request, i32 0, i32 2
  %served.at = getelementptr %request, ptr %request, i32 0, i32 3
  %callback = load ptr, ptr %request
  %frame = load ptr, ptr %frame.at
  %thread = load ${word}, ptr %thread.at
  call void @relay(ptr %callback, ptr %frame, ${word} %thread)
  atomicrmw add ptr @served, i32 1 seq_cst
  store atomic i32 1, ptr %served.at seq_cst, align 4
  br label %done
done:
  ret void
}

define void @irsmith.callback(ptr %callback, ptr %frame) {
  store i64 0, ptr %frame
  %thread = call ${word} @current_thread()
  %home = load ${word}, ptr @home_thread
  %is_home = icmp eq ${word} %thread, %home
  ${isSet("closed")}
  br i1 %closed, label %done, label %choose
choose:
  br i1 %is_home, label %direct, label %queued
direct:
  call void @relay(ptr %callback, ptr %frame, ${word} 0)
  br label %done
queued:
  call void @send(ptr %callback, ptr %frame, ${word} %thread)
  br label %done
done:
  ret void
}

; Waits until JavaScript has served a request, or never will.
define internal void @send(ptr %callback, ptr %frame, ${word} %thread) {
begin:
  %request = alloca %request
  %frame.at = getelementptr %request, ptr %request, i32 0, i32 1
  %thread.at = getelementptr %request, ptr %request, i32 0, i32 2
  %served.at = getelementptr %request, ptr %request, i32 0, i32 3
  store ptr %callback, ptr %request
  store ptr %frame, ptr %frame.at
  store ${word} %thread, ptr %thread.at
  store i32 0, ptr %served.at
  br label %turn
turn:
  ; Idle turns are those since JavaScript last served any thread, and stuck ones those of them that it has been busy for.
  %was_posted = phi i1 [ false, %begin ], [ %is_posted, %paused ]
  %seen = phi i32 [ 0, %begin ], [ %served, %paused ]
  %idle = phi i64 [ 0, %begin ], [ %idle.next, %paused ]
  %stuck = phi i64 [ 0, %begin ], [ %stuck.next, %paused ]
  br i1 %was_posted, label %check, label %post
post:
  %posting = cmpxchg ptr @mailbox, ptr null, ptr %request seq_cst seq_cst
  %has_posted = extractvalue { ptr, i1 } %posting, 1
  br i1 %has_posted, label %wake, label %check
wake:
  call void @wake()
  br label %check
check:
  %is_posted = phi i1 [ true, %turn ], [ false, %post ], [ true, %wake ]
  %mark = load atomic i32, ptr %served.at seq_cst, align 4
  %is_served = icmp ne i32 %mark, 0
  br i1 %is_served, label %done, label %judge
judge:
  ${isSet("busy")}
  ${isSet("refused")}
  ${isSet("closed")}
  %is_late = icmp ugt i64 %stuck, ${YIELDS + patience}
  %is_hopeless = or i1 %is_late, %refused
  %is_blocked = and i1 %is_hopeless, %busy
  ; The end of an asynchronous call holds nothing up, and must not be lost.
  %is_callback = icmp ne ptr %callback, null
  %is_refused = and i1 %is_blocked, %is_callback
  %gives_up = or i1 %is_refused, %closed
  br i1 %gives_up, label %withdraw, label %pause
withdraw:
  %taking = cmpxchg ptr @mailbox, ptr %request, ptr null seq_cst seq_cst
  %has_taken = extractvalue { ptr, i1 } %taking, 1
  %is_free = select i1 %is_posted, i1 %has_taken, i1 true
  br i1 %is_free, label %refuse, label %pause
refuse:
  ${set("refused")}
  ${set("attention")}
  br label %done
pause:
  %is_early = icmp ult i64 %idle, ${YIELDS}
  br i1 %is_early, label %yield, label %sleep
yield:
  call void @yield()
  br label %paused
sleep:
  call void @sleep_a_millisecond()
  ; Bun can lose a wake-up that comes just as it ends the one before. So it is repeated, each time that the wait doubles.
  %idle.bits = call i64 @llvm.ctpop.i64(i64 %idle)
  %has_doubled = icmp eq i64 %idle.bits, 1
  %is_overdue = and i1 %has_doubled, %is_posted
  br i1 %is_overdue, label %remind, label %paused
remind:
  store atomic i32 0, ptr @is_waking seq_cst, align 4
  call void @wake()
  br label %paused
paused:
  %served = load atomic i32, ptr @served seq_cst, align 4
  %is_still = icmp eq i32 %served, %seen
  %is_stuck = and i1 %is_still, %busy
  %idle.more = add i64 %idle, 1
  %stuck.more = add i64 %stuck, 1
  %idle.next = select i1 %is_still, i64 %idle.more, i64 0
  %stuck.next = select i1 %is_stuck, i64 %stuck.more, i64 0
  br label %turn
done:
  ret void
}

; Starts an asynchronous call, which must end with irsmith.finish. It gives the thread's id, or 0.
define ${word} @irsmith.spawn(ptr %function, ptr %frame) {
  atomicrmw add ptr @running, i32 1 seq_cst
  %thread = call ${word} @start_thread(ptr %function, ptr %frame)
  %failed = icmp eq ${word} %thread, 0
  %undo = zext i1 %failed to i32
  atomicrmw sub ptr @running, i32 %undo seq_cst
  ret ${word} %thread
}

define void @irsmith.finish() {
  %frame = alloca [${FRAME_SIZE} x i8], align ${SLOT_SIZE}
  call void @irsmith.callback(ptr null, ptr %frame)
  atomicrmw sub ptr @running, i32 1 seq_cst
  ret void
}`;
}

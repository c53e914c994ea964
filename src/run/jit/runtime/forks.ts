// A child of `fork` has neither V8's heap nor Node's threads. So it must not return to JavaScript, or run Node's own
// handlers for `exit`, one of which joins those threads.

/** Takes `main` and its arguments, and exits with its result. */
export const START = "irsmith.start";

export const START_IR = `
declare void @exit(i32)

define void @${START}(ptr %main, i32 %argc, ptr %argv, ptr %envp) {
  %status = call i32 %main(i32 %argc, ptr %argv, ptr %envp)
  call void @exit(i32 %status)
  unreachable
}`;

/** For `on_exit`, with the parent's process id as its argument. It ends a child, before the earlier handlers run. */
export const END_CHILD = "irsmith.end_child";

export const END_CHILD_IR = `
declare i32 @getpid()
declare i32 @fflush(ptr)
declare void @_exit(i32)

define void @${END_CHILD}(i32 %status, ptr %argument) {
  %parent = ptrtoint ptr %argument to i32
  %self = call i32 @getpid()
  %is_parent = icmp eq i32 %self, %parent
  br i1 %is_parent, label %done, label %leave
leave:
  call i32 @fflush(ptr null)
  call void @_exit(i32 %status)
  unreachable
done:
  ret void
}`;

// The handler that the C library's `exit` calls, whether a module called it or a library did. It runs the destructors
// of the loaded modules on the exiting thread, as a linked program would.

export const AT_EXIT = "irsmith.at_exit";
/** Points to the first entry of a list. An entry is the address of the next, then functions to call, then a null. */
export const EXIT_LIST = "irsmith.exit_list";
/** The cell that is set once JavaScript has ended. */
export const HAS_ENDED = "irsmith.has_ended";

export const AT_EXIT_IR = `
@${EXIT_LIST} = external global ptr
@${HAS_ENDED} = external global i32

define void @${AT_EXIT}() {
  ; Node ends through exit too. By then it may have freed buffers that the destructors would use.
  %cell = load atomic i32, ptr @${HAS_ENDED} seq_cst, align 4
  %has_ended = icmp ne i32 %cell, 0
  br i1 %has_ended, label %done, label %next
next:
  %entry = load ptr, ptr @${EXIT_LIST}
  %is_empty = icmp eq ptr %entry, null
  br i1 %is_empty, label %done, label %pop
pop:
  %following = load ptr, ptr %entry
  store ptr %following, ptr @${EXIT_LIST}
  br label %step
step:
  %before = phi ptr [ %entry, %pop ], [ %place, %call ]
  %place = getelementptr ptr, ptr %before, i32 1
  %function = load ptr, ptr %place
  %is_last = icmp eq ptr %function, null
  br i1 %is_last, label %next, label %call
call:
  call void %function()
  br label %step
done:
  ret void
}`;

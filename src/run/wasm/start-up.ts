// Start-up code that we link with a WebAssembly program.
import type { IRFunction } from "../../ir/function.ts";

/** wasi-libc calls `__main_argc_argv`. A plain `main` would link, and then trap. */
export function mainAdapter(main: IRFunction): string {
  const count = main.params.length;
  if (main.name !== "main") return "";
  const args = ["i32 %argc", "ptr %argv", "ptr %envp"].slice(0, count);
  return `
declare i32 @main(${args.join(", ")})
declare ptr @__wasilibc_get_environ()

define i32 @__main_argc_argv(i32 %argc, ptr %argv) {
  ${count === 3 ? "%envp = call ptr @__wasilibc_get_environ()" : ""}
  %status = call i32 @main(${args.join(", ")})
  ret i32 %status
}
`;
}

/** WASI has no current folder: wasi-libc keeps its own, which starts at the root. This moves it to PWD. */
export const ENTER_CURRENT_FOLDER = `
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @enter, ptr null }]
@variable = private constant [4 x i8] c"PWD\\00"

declare ptr @getenv(ptr)
declare i32 @chdir(ptr)

define internal void @enter() {
  %folder = call ptr @getenv(ptr @variable)
  %status = call i32 @chdir(ptr %folder)
  ret void
}
`;

// Programs that behave alike on every engine.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule } from "irsmith";
import { CrashError, type Engine, run } from "irsmith/run";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/tools.ts";

/** Prints its last argument, copies its input, moves the file "a" to "b", and exits with argc. */
export const ECHO = `
  @a = private constant [2 x i8] c"a\\00"
  @b = private constant [2 x i8] c"b\\00"
  declare i32 @puts(ptr)
  declare i32 @getchar()
  declare i32 @putchar(i32)
  declare i32 @rename(ptr, ptr)
  define i32 @main(i32 %argc, ptr %argv) {
    %last = sub i32 %argc, 1
    %place = getelementptr ptr, ptr %argv, i32 %last
    %arg = load ptr, ptr %place
    call i32 @puts(ptr %arg)
    br label %read
  read:
    %char = call i32 @getchar()
    %ended = icmp slt i32 %char, 0
    br i1 %ended, label %done, label %write
  write:
    call i32 @putchar(i32 %char)
    br label %read
  done:
    call i32 @rename(ptr @a, ptr @b)
    ret i32 %argc
  }`;

export const TRAP = "declare void @llvm.trap()\ndefine i32 @main() {\n call void @llvm.trap()\n unreachable\n}";
export const SPIN = "define i32 @main() {\n br label %again\nagain:\n br label %again\n}";

export const TRAMPOLINE = `
  declare void @llvm.init.trampoline(ptr, ptr, ptr)
  declare ptr @llvm.adjust.trampoline(ptr)
  define internal i32 @nested(ptr nest %frame) {
    %value = load i32, ptr %frame
    ret i32 %value
  }
  define i32 @main() {
    %frame = alloca i32
    %code = alloca [64 x i8], align 16
    store i32 9, ptr %frame
    call void @llvm.init.trampoline(ptr %code, ptr @nested, ptr %frame)
    %callee = call ptr @llvm.adjust.trampoline(ptr %code)
    %status = call i32 %callee()
    ret i32 %status
  }`;

export function testPrograms(engine: Engine) {
  test(`${engine}: arguments, input, output, files and the exit status`, async () => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "a"), "content");
    const stdin = Uint8Array.of(0, 0xff, 10);
    const result = await run(parseModule(ECHO), { engine, args: ["", "--é $x"], stdin, cwd, capture: true });
    expect(result).toMatchObject({ engine, status: 3, stderr: "" });
    expect([...result.stdoutBytes]).toEqual([...Buffer.from("--é $x\n"), ...stdin]);
    expect(readFileSync(join(cwd, "b"), "utf8")).toBe("content");
  });

  test(`${engine}: a trap is a crash`, async () => {
    const error = await run(parseModule(TRAP), { engine, capture: true }).catch((error) => error);
    expect(error).toBeInstanceOf(CrashError);
    expect(error.trap ?? error.signal).toMatch(engine === "wasm" ? /^unreachable$/ : /^SIG(ILL|TRAP)$/);
  });
}

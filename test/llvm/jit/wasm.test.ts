import { join } from "node:path";
import { parseModule } from "irsmith";
import { jit } from "irsmith/run";
import { expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { describeValues } from "./values-suite.ts";

const onWasm = (text: string, options = {}) => jit(parseModule(text), { engine: "wasm", ...options });

describeValues("wasm", 12);

test("symbols come from imports, then uses, then libraries", async () => {
  const definitions = (value: number) => `
    define double @log(double) { ret double ${value}.0 }
    define double @fmod(double, double) { ret double ${value}.0 }`;
  const caller = `
    declare double @log(double)
    define double @sum(double %x) {
      %direct = call double @log(double 1.0)
      %tens = fmul double %direct, 10.0
      %helper = frem double %x, 3.0
      %sum = fadd double %tens, %helper
      ret double %sum
    }`;
  const object = join(scratchFolder(), "own.o");
  tool(llvmTool("llc"), ["-mtriple=wasm32-wasip1", "-relocation-model=pic", "-filetype=obj", "-o", object], {
    input: definitions(3),
  });
  const uses = [await onWasm(definitions(2))];
  const sum = async (options) => (await onWasm(caller, options)).functions.sum(7);
  expect(await sum({ libraries: [object], imports: { log: () => 1 } })).toBe(13);
  expect(await sum({ uses })).toBe(22);
  expect(await sum({ libraries: [object] })).toBe(33);
});

test("longjmp goes from one module to a setjmp in another, and async is refused", async () => {
  const first = await onWasm(`
    declare void @longjmp(ptr, i32)
    define void @jump(ptr %buffer) {
      call void @longjmp(ptr %buffer, i32 7)
      unreachable
    }`);
  const text = `
    declare i32 @setjmp(ptr) returns_twice
    declare void @jump(ptr)
    define i32 @land() {
      %buffer = alloca [200 x i8], align 16
      %value = call i32 @setjmp(ptr %buffer) returns_twice
      %is_first = icmp eq i32 %value, 0
      br i1 %is_first, label %jump, label %done
    jump:
      call void @jump(ptr %buffer)
      unreachable
    done:
      ret i32 %value
    }`;
  const second = await onWasm(text, { uses: [first] });
  expect(second.functions.land()).toBe(7);
  await expect(second.async.land()).rejects.toThrow("needs a thread");
});

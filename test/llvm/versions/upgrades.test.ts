// What older versions wrote is read as LLVM reads it.

import { assertValid, i8, i128, parseModule, structType, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { compareWithLlvm } from "../../../scripts/conformance/compare.ts";
import { targetNames } from "../../../src/target/target.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, tool } from "../../support/tools.ts";
import { OLDER_LLVMS, quietly } from "../../support/versions.ts";

const inBody = (body, declarations = "") => `${declarations}
  define void @f(ptr %p, <4 x i32> %v, <4 x i1> %m) presplitcoroutine {
    ${body}
    ret void
  }`;
const flags = (...rows) => `!llvm.module.flags = !{${rows.map((_, index) => `!${index}`)}}
  ${rows.map((row, index) => `!${index} = !{${row}}`).join("\n")}`;
const layoutIn = (text) => /datalayout = "(.*)"/.exec(text)[1];

test.each([
  inBody("call i1 @llvm.coro.end(ptr %p, i1 false)", "declare i1 @llvm.coro.end(ptr, i1)"),
  inBody("call void @llvm.coro.end(ptr %p, i1 true)"),
  inBody(`%a = call <4 x i32> @llvm.experimental.vector.splice.v4i32(<4 x i32> %v, <4 x i32> %v, i32 1)
    %b = call <4 x i32> @llvm.experimental.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %v, i32 -2)
    store <4 x i32> %b, ptr %p`),
  inBody("%a = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %v, <4 x i32> %v, i32 0)"),
  inBody("call void @llvm.masked.store(<4 x i32> %v, ptr %p, i32 4, <4 x i1> %m)"),
  flags(
    'i32 1, !"Objective-C Image Info Version", i32 0',
    'i32 1, !"Objective-C Image Info Section", !"__DATA, __objc_imageinfo, regular"',
    'i32 4, !"Objective-C Garbage Collection", i32 83953408',
    'i32 1, !"amdgpu_code_object_version", i32 500',
    'i32 3, !"needs", !{!"Objective-C Class Properties", i32 0}',
  ),
])("is valid, and upgraded as by LLVM: %s", (text) => {
  expect(compareWithLlvm(Buffer.from(text))).toEqual({ outcome: "same", detail: "" });
});

test.each(OLDER_LLVMS)("a coroutine from Clang %i keeps the result of its end", (llvm) => {
  const source = `#include <coroutine>
    struct Task { struct promise_type {
      Task get_return_object(); std::suspend_never initial_suspend(); std::suspend_never final_suspend() noexcept;
      void return_void(); void unhandled_exception();
    }; };
    Task task() { co_await std::suspend_always{}; }`;
  const args = ["-std=c++20", "-xc++", "-", "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o-"];
  const module = parseModule(quietly("clang", llvm, args, source).bytes);
  assertValid(module);
  expect(String(module)).toMatch(/call i1 @llvm\.coro\.is_in_ramp\(\)\n.* = xor i1 %\d+, true/);
  tool(llvmTool("clang"), ["-xir", "-", "-c", "-w", "-o-"], { input: String(module) });
});

const OTHER_TRIPLES = ["mips64-linux-gnu", "sparcv9-sun-solaris", "powerpc64-ibm-aix", "amdgcn-amd-amdhsa", "r600"];

test.each(OLDER_LLVMS)("each data layout of Clang %i is brought up to date as LLVM does", (llvm) => {
  const triples = [...targetNames.filter((name) => !/uefi|arm64ec/.test(name)), ...OTHER_TRIPLES];
  for (const triple of triples) {
    const args = [`--target=${triple}`, "-w", "-nogpulib", "-xc", "-", "-S", "-emit-llvm", "-o-"];
    const text = quietly("clang", llvm, args, "").stdout;
    expect(String(parseModule(text).dataLayout), triple).toBe(layoutIn(canonical(text)));
  }
});

test("old bitcode gets today's offsets, and keeps the sections of its functions", () => {
  const source = '#pragma clang section text="hot"\nvoid f(void) {}';
  const args = ["--target=x86_64-linux-gnu", "-xc", "-", "-c", "-emit-llvm", "-o-"];
  const module = parseModule(quietly("clang", 16, args, source).bytes);
  expect(module.dataLayout.offsetOf(structType([i8, i128]), 1)).toBe(16);
  expect(parseModule(writeBitcode(module)).getFunction("f").section).toBe("hot");
});

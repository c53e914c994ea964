// What the builtins with no result to compare make LLVM do.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { i32, i64, i128, Module, ptr } from "irsmith";
import { builtins, importC } from "irsmith/c";
import { expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";

function link(module: Module, flags: string[]): string {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "main.ll"), module.toString());
  tool(llvmTool("clang"), [...flags, "main.ll"], { cwd });
  return join(cwd, "a.out");
}

test.each(["x86_64-linux-gnu", "x86_64-apple-macosx", "aarch64-linux-gnu", "arm64-apple-macosx"])(
  "XRay events become sleds on %s",
  (target) => {
    const module = new Module("events", { target });
    module.define("events", {}, (b) => {
      builtins.xray_customevent(b, "hi", 2);
      builtins.xray_typedevent(b, 7, "hi", 2);
      b.ret();
    });
    const assembly = tool(llvmTool("llc"), [], { input: module.toString() }).stdout;
    for (const text of ["__xray_CustomEvent", "__xray_TypedEvent", "xray_instr_map"]) expect(assembly).toContain(text);
  },
);

test("separate storage lets the optimiser drop a reload", () => {
  const module = new Module("separate", { target: "x86_64-linux-gnu" });
  module.define("separate", { returns: i32, params: [ptr, ptr] }, (b, first, second) => {
    builtins.assume_separate_storage(b, first, second);
    b.store(i32.const(1), first);
    b.store(i32.const(2), second);
    b.ret(b.load(i32, first));
  });
  expect(tool(llvmTool("opt"), ["-O2", "-S"], { input: module.toString() }).stdout).toContain("ret i32 1");
});

test("stack space, frames, object sizes and traps execute", () => {
  const module = new Module("stack", { target: "x86_64-linux-gnu" });
  const libc = importC(module, "int dprintf(int, const char *, ...); struct two { char head[3], tail[9]; };");
  const whence = module.define("whence", { returns: ptr }, (b) => b.ret(builtins.return_address(b, 0)));
  const above = module.define("above", { returns: ptr }, (b) => b.ret(builtins.frame_address(b, 1)));
  const main = module.declare("main", { returns: i32, params: [i32] });
  module.define(main, (b, count) => {
    const space = builtins.alloca_with_align(b, libc.as("int", count), 8 * 256);
    const offset = b.sub(b.ptrtoint(b.call(whence), i64), b.ptrtoint(main, i64));
    const facts = [
      b.icmp("eq", b.and(b.ptrtoint(space, i64), 255), 0),
      b.icmp("ugt", builtins.alloca(b, 8), builtins.alloca(b, 8)),
      b.icmp("ult", offset, 512),
      b.icmp("eq", b.call(above), builtins.frame_address(b, 0)),
    ];
    const size = builtins.object_size(b, libc.alloca(b, "struct two").at("tail"), 1);
    libc.call(b, "dprintf", [1, "%d%d%d%d %zu", ...facts, size]);
    builtins.trap(b);
    builtins.unreachable(b);
  });
  expect(tryTool(link(module, []), [])).toMatchObject({ stdout: "1111 9", signal: "SIGILL" });
});

test("an exclusive pair keeps its halves in order on big-endian AArch64", () => {
  const module = new Module("pair", { target: "aarch64_be-linux-gnu" });
  const [first, second] = [(1n << 64n) + 2n, (3n << 64n) + 4n];
  const object = { type: i128, address: module.variable("cell", i128, { initializer: first }) };
  module.define("check", { returns: i32 }, (b) => {
    const old = b.variable(i128);
    b.loop((loop) => {
      old.set(builtins.arm_ldrex(b, object));
      b.if(b.icmp("eq", builtins.arm_strex(b, second, object), 0), () => loop.break());
    });
    const isRight = b.and(b.icmp("eq", old.get(), first), b.icmp("eq", b.load(i128, object.address), second));
    b.ret(b.select(isRight, i32.const(42), i32.const(1)));
  });
  // There is no big-endian C library here.
  const start = join(scratchFolder(), "start.s");
  writeFileSync(start, ".globl _start\n_start: bl check\nmov x8, #93\nsvc #0\n");
  const program = link(module, ["--target=aarch64_be-linux-gnu", "-O1", "-nostdlib", "-static", "-fuse-ld=lld", start]);
  expect(tryTool("qemu-aarch64_be", [program]).status).toBe(42);
});

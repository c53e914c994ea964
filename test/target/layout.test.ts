import { expect, test } from "vitest";
import { cloneModule, DataLayout, i32, i64, Module, parseModule, ptr, structType } from "../../src/index.ts";
import { checkLayoutFor } from "../../src/ir/layout-check.ts";

const node = structType([ptr, i32]);

test("a triple implies its layout, however often it is set", () => {
  const module = new Module("m", { target: "x86_64-linux-gnu" });
  module.triple = "thumbv7em-none-eabihf";
  expect(module.dataLayout.sizeOf(node)).toBe(8);
  module.triple = "avr";
  expect(module.dataLayout.sizeOf(node)).toBe(6);
  expect(String(module)).toContain(`target datalayout = "${module.target.dataLayout}"`);
});

test("text with only a triple gets its layout", () => {
  expect(parseModule('target triple = "i686-unknown-linux-gnu"').dataLayout.sizeOf(node)).toBe(8);
});

test("a layout that contradicts the triple is refused where the module is compiled", () => {
  const module = new Module("m", { target: "x86_64-linux-gnu" });
  module.dataLayout = new DataLayout("e-p:32:32-i64:64");
  expect(() => checkLayoutFor(module, module.triple)).toThrow(
    "the width of a pointer as 32, but on x86_64-linux-gnu it is 64",
  );
});

test("with no target, answers hold on 64-bit machines and are refused elsewhere", () => {
  const module = new Module("m");
  expect(module.dataLayout.offsetOf(structType([i32, i64]), 1)).toBe(8);
  checkLayoutFor(module, "wasm32-wasip1");
  expect(() => checkLayoutFor(module, "i686-linux-gnu")).toThrow("the offset of field 1 of { i32, i64 } as 8");

  expect(module.dataLayout.sizeOf(node)).toBe(16);
  checkLayoutFor(module, "aarch64-linux-gnu");
  const copy = cloneModule(module);
  copy.setTarget("wasm32-wasip1");
  expect(() => checkLayoutFor(copy, copy.triple)).toThrow("Name the target first");
});

test("a module with no target that asked nothing compiles anywhere", () => {
  const module = new Module("m");
  module.define("f", { returns: ptr, params: [ptr] }, (b, p) =>
    b.ret(b.load(ptr, b.gep(node, b.variable(p).get(), [1, 0]))),
  );
  expect(() => checkLayoutFor(module, "wasm32-wasip1")).not.toThrow();
});

test("a parsed module's target has the float ABI that its flag names", () => {
  const withAbi = (abi) =>
    parseModule(`target triple = "riscv64-unknown-linux-gnu"
      !llvm.module.flags = !{!0}
      !0 = !{i32 1, !"target-abi", !"${abi}"}`).target;
  expect(["lp64d", "lp64f", "lp64"].map((abi) => withAbi(abi).floatAbi)).toEqual(["hard", "single", "soft"]);
  expect(() => withAbi("lp64e").dataModel).toThrow("with the ABI lp64e");
});

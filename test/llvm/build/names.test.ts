import { i32, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { x86Module } from "../../support/building.ts";
import { canonical } from "../../support/tools.ts";

test("LLVM takes any local name, and text and bitcode agree on it", () => {
  const long = ["a".repeat(1024), "a".repeat(1100), `${"a".repeat(1100)}b`, "é".repeat(600), "€".repeat(400)];
  const names = [...long, ...long, "a\0b", "a_b", "\ud800", "\ud801", "é", "\udcc3\udca9", "é.1"];
  const module = x86Module();
  module.define("f", { returns: i32, params: [i32] }, (b, n) => {
    b.ret(names.reduce((sum, name) => b.add(sum, 1, name), n));
  });
  const text = canonical(module.toString());
  expect(text.match(/ = add /g)).toHaveLength(names.length);
  expect(canonical(writeBitcode(module))).toBe(text);
});

import { readFileSync } from "node:fs";
import { assertValid, i32, Module, parseModule, ptr } from "irsmith";
import { foldTrampolines } from "irsmith/passes";
import { expect, test } from "vitest";
import { nestedProgram } from "../support/nested-functions.ts";

function fold(text: string) {
  const module = parseModule(text);
  assertValid(module);
  const { folded, remaining } = foldTrampolines(module);
  assertValid(module);
  return { text: String(module), folded, remaining: remaining.length };
}

/** `@f` with the slots %t and %u of its own, and the memory %m of its caller. */
const program = (body: string) => `
  declare ptr @g(ptr nest, i32)
  declare ptr @h(ptr nest, i32)
  declare void @escape(ptr)
  define ptr @f(ptr %m, ptr %e, i1 %c) {
    %t = alloca [32 x i8]
    %u = alloca [32 x i8]
    ${body
      .replace(/init (\S+) (\S+) (\S+);/g, "call void @llvm.init.trampoline(ptr $1, ptr $2, ptr $3);")
      .replace(/adjust (\S+);/g, "call ptr @llvm.adjust.trampoline(ptr $1);")
      .replaceAll(";", "\n")}
    ret ptr null
  }`;
const CALL = "call ptr %p(i32 1);";

test.each([
  ["unused", "init %t @g %e; %p = adjust %t;", 0, 0],
  ["never adjusted", "init %t @g %e;", 0, 0],
  ["in a later block", `init %t @g %e; %p = adjust %t; br label %b; b: ${CALL}`, 1, 0],
  ["behind a cast", `%z = getelementptr i8, ptr %t, i32 0; init %z @g %e; %p = adjust %t; ${CALL}`, 1, 0],
  ["with a lifetime", `call void @llvm.lifetime.start.p0(ptr %t); init %t @g %e; %p = adjust %t; ${CALL}`, 1, 0],
  ["the frame of another", `init %u @h %e; %q = adjust %u; init %t @g %q; %p = adjust %t;`, 0, 0],
  ["also handed out", `init %t @g %e; %p = adjust %t; call void @escape(ptr %p); ${CALL}`, 1, 1],
  ["its memory handed out", `init %t @g %e; %p = adjust %t; call void @escape(ptr %t); ${CALL}`, 0, 1],
  ["overwritten after adjust", `init %m @g %e; %p = adjust %m; store i8 0, ptr %e; ${CALL}`, 0, 1],
  ["a store elsewhere", `init %m @g %e; %p = adjust %m; store i8 0, ptr %u; ${CALL}`, 1, 1],
  [
    "filled on one path again",
    `init %t @g %e; %p = adjust %t; br i1 %c, label %a, label %b; a: init %t @h %e; br label %b; b: ${CALL}`,
    0,
    2,
  ],
  [
    "a frame from an earlier round",
    `br label %l; l: %v = load ptr, ptr %e; br i1 %c, label %a, label %b; a: init %t @g %v; br label %l; b: %p = adjust %t; ${CALL}`,
    0,
    1,
  ],
])("a trampoline %s", (_, body, folded, remaining) => {
  expect(fold(program(body))).toMatchObject({ folded, remaining });
});

test("a call goes to the function that was put in last", () => {
  const { text } = fold(program(`init %t @g %e; %p = adjust %t; ${CALL} init %t @h %m; ${CALL}`));
  expect(text).toMatch(/@g\(ptr nest %e, i32 1\)\n.*@h\(ptr nest %m, i32 1\)/);
});

test("everything about a call is kept", () => {
  const { text } = fold(
    readFileSync(new URL("../fixtures/passes/trampoline_preserved_and_refused.ll", import.meta.url), "utf8"),
  );
  expect(text).toMatch(
    /%r = tail call nnan fastcc noundef float @n\(i32 inreg 1, ptr nest nonnull %e, float noundef %z\) #\d \[ "deopt"\(i32 7\) \], !dbg !\d, !prof !\d, !fpmath !\d, !mine !\d/,
  );
  expect(fold(program("init %t @g %e; %p = adjust %t; call ptr %p(i32 1) allocsize(0);")).text).toContain(
    "allocsize(1)",
  );
});

test("a musttail call cannot take another argument", () => {
  const body = "init %m @g %e; %p = adjust %m; %r = musttail call ptr %p(ptr %m, ptr %e, i1 %c); ret ptr %r; b:";
  expect(fold(program(body)).folded).toBe(0);
});

test("nest goes only from a function whose calls are all direct", () => {
  expect(fold(String(nestedProgram("x86_64-linux-gnu", false))).text).not.toMatch(/ nest |trampoline/);
  expect(fold(String(nestedProgram("x86_64-linux-gnu", true))).text).toContain("@add(ptr nest");
});

test("the builder refuses a function with no nest parameter", () => {
  const module = new Module("m");
  const plain = module.declare("plain", { returns: i32, params: [ptr] });
  expect(() => module.define("f", {}, (b) => b.trampoline(plain, ptr.null()))).toThrow("@plain has no nest parameter");
});

import { getTarget, verify } from "irsmith";
import { expect, test } from "vitest";
import { compile } from "../../examples/pebble/compile.ts";
import { Parser } from "../../examples/pebble/parser.ts";
import { Program } from "../../examples/pebble/program.ts";
import { CALL_C_OUTPUT, example, MANDELBROT, mandelbrot } from "../support/examples.ts";

test("npm start works with no LLVM", () => {
  expect(example("call-c.ts", ["wasm"])).toMatchObject({ status: 0, stdout: CALL_C_OUTPUT });
});

test("Pebble draws the Mandelbrot set on WebAssembly", () => {
  expect(example("pebble/main.ts", ["run", MANDELBROT, "--engine", "wasm"])).toMatchObject({
    status: 0,
    stdout: mandelbrot().text,
  });
});

const compileText = (text) =>
  compile(new Program(getTarget("aarch64-linux-gnu")), new Parser(text, "a.pebble").program(), "a.pebble");

test("Pebble compiles branches that all leave", () => {
  const text =
    "fn sign(n: int): int { while true { if n < 0 { break; } else { continue; } } if n < 0 { return -1; } else { return 1; } }";
  expect(verify(compileText(text))).toEqual([]);
});

test.each([
  ["fn f() { let x = 1 + 2.0; }", "a.pebble:1:22: error: expected int, but this is float"],
  ["fn f(): int { }", "f can end without returning a value"],
  ["fn f() { break; }", "break must be in a loop"],
  ["fn f() { g(); }", "there is no function g"],
  ["fn f() { f(1); }", "f takes 0 arguments, but was given 1"],
  ["struct P { x: int }\nfn f() { P(1).y; }", "a.pebble:2:15: error: struct P has no field y"],
  ["\nextern {\n int f(; }", "a.pebble:3:"],
  ["fn f() { # }", "unexpected #"],
])("Pebble reports a mistake in %s", (text, message) => expect(() => compileText(text)).toThrow(message));

// `npm start`: builds a program that calls the C library, and runs it. `npm start -- wasm` or `clang` picks the engine.
import { i32, Module } from "irsmith";
import { importC } from "irsmith/c";
import { defaultTarget, type Engine, run } from "irsmith/run";

const engine = process.argv[2] as Engine | undefined;
const module = new Module("call-c", { target: defaultTarget({ engine }) });
const libc = importC(
  module,
  `typedef struct { int quot, rem; } div_t;
   div_t div(int, int);
   void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *));
   int printf(const char *, ...);`,
);

// Takes two structs by value, in whichever registers or memory the target wants.
libc.define("by_remainder", "int (div_t, div_t)", (b, left, right) => {
  libc.ret(b, b.sub(left.get("rem"), right.get("rem")));
});

// The C library calls this one.
const compare = libc.define("compare", "int (const void *, const void *)", (b, left, right) => {
  libc.ret(b, libc.call(b, "by_remainder", [libc.object(b, "div_t", left), libc.object(b, "div_t", right)]));
});

module.define("main", { returns: i32 }, (b) => {
  const result = libc.call(b, "div", [17, 5]);
  libc.call(b, "printf", ["div(17, 5) = %d, %d\n", result.get("quot"), result.get("rem")]);

  const count = 4;
  const results = libc.alloca(b, `div_t[${count}]`);
  b.forRange(0, i32.const(count), (index) => results.set(index, libc.call(b, "div", [38, b.add(index, 7)])));
  libc.call(b, "qsort", [results.address, count, libc.sizeOf("div_t"), compare]);

  libc.call(b, "printf", ["38 divided by 7 to 10, sorted by remainder:\n"]);
  b.forRange(0, i32.const(count), (index) => {
    const element = results.at(index);
    libc.call(b, "printf", ["  %d r %d\n", element.get("quot"), element.get("rem")]);
  });
  b.ret(0);
});

process.exitCode = (await run(module, { engine })).status;

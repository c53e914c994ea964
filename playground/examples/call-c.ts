import { i32, Module } from "irsmith";
import { importC } from "irsmith/c";
import { defaultTarget } from "irsmith/run";

const module = new Module("demo", { target: defaultTarget() });
const libc = importC(
  module,
  `typedef struct { int quot, rem; } div_t;
   div_t div(int, int);
   int printf(const char *, ...);`,
);

module.define("main", { returns: i32 }, (b) => {
  b.forRange(2, i32.const(5), (n) => {
    // In registers or in memory, as the target wants.
    const result = libc.call(b, "div", [17, n]);
    const [quot, rem] = [result.get("quot"), result.get("rem")];
    libc.call(b, "printf", ["17 / %d = %d r %d\n", n, quot, rem]);
  });
  b.ret(0);
});

export default module;

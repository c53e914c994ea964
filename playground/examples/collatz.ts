import { i32, Module } from "irsmith";
import { importC } from "irsmith/c";
import { defaultTarget } from "irsmith/run";

const module = new Module("collatz", { target: defaultTarget() });
const libc = importC(module, "int printf(const char *, ...);");

const signature = { returns: i32, params: { start: i32 } };
const collatz = module.define("collatz", signature, (b, start) => {
  const n = b.variable(start, "n");
  const steps = b.variable(i32.const(0), "steps");
  b.while(
    () => b.icmp("ne", n.get(), 1),
    () => {
      b.if(
        b.icmp("eq", b.and(n.get(), 1), 0),
        () => n.set(b.lshr(n.get(), 1)),
        () => n.set(b.add(b.mul(n.get(), 3), 1)),
      );
      steps.set(b.add(steps.get(), 1));
    },
  );
  b.ret(steps.get());
});

module.define("main", { returns: i32 }, (b) => {
  b.forRange(25, i32.const(30), (n) => {
    const steps = b.call(collatz, [n]);
    libc.call(b, "printf", ["%d takes %d steps\n", n, steps]);
  });
  b.ret(0);
});

export default module;

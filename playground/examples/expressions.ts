import { type Builder, i32, Module, type Value } from "irsmith";
import { importC } from "irsmith/c";
import { defaultTarget } from "irsmith/run";

type Expr = number | "n" | Operation;
type Operation = [string, ...Expr[]];

// f(n) = if n < 2 then n else f(n - 1) + f(n - 2)
const recurse: Expr = ["+", ["f", ["-", "n", 1]], ["f", ["-", "n", 2]]];
const program: Expr = ["if", ["<", "n", 2], "n", recurse];

function emit(b: Builder, expr: Expr, n: Value): Value {
  if (expr === "n") return n;
  if (typeof expr === "number") return i32.const(expr);
  const [operator, ...operands] = expr;
  const [x, y, z] = operands.map((each) => () => emit(b, each, n));
  if (operator === "+") return b.add(x(), y());
  if (operator === "-") return b.sub(x(), y());
  if (operator === "<") return b.icmp("slt", x(), y());
  if (operator === "if") return b.ifValue(x(), y, z);
  if (operator === "f") return b.call(b.function, [x()]);
  throw new Error(`There is no operator ${operator}.`);
}

const module = new Module("tiny", { target: defaultTarget() });
const libc = importC(module, "int printf(const char *, ...);");

const signature = { returns: i32, params: { n: i32 } };
const f = module.define("f", signature, (b, n) => {
  b.ret(emit(b, program, n));
});

module.define("main", { returns: i32 }, (b) => {
  libc.call(b, "printf", ["f(30) = %d\n", b.call(f, [30])]);
  b.ret(0);
});

export default module;

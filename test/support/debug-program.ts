import { arrayType, DebugInfo, double, i32, Module, ptr, structType } from "irsmith";
import { c, debugTypeOf } from "irsmith/c";

export const DEBUG_SOURCE = `global calls = 7
inline fn square(x) =
  x * x
fn sum(count) {
  let total = 0
  let head = List { value: 5, weight: 1.5, next: &head }
  for i in 0..count {
    let colour = Blue, grid = [[1, 2], [3, 4]], bits = Bits { low: 5, high: -3 }
    total += square(i)
  }
  return total
}
fn main() =
  sum(4)
`;

/** The module that a compiler would make of `DEBUG_SOURCE`. It exits with 14. */
export function debugProgram(target: string, directory: string): Module {
  const module = new Module("sum.toy", { target });
  const debug = new DebugInfo(module, { directory, producer: "toy" });
  const int = debug.basicType("int", i32);
  const list = debug.structType("List", (self) => ({
    value: debug.typedef("Count", int),
    weight: debug.basicType("real", double),
    next: debug.pointerType(self),
  }));
  const colour = debug.enumType("Colour", ["Red", "Green", "Blue"]);
  const bits = debugTypeOf(
    debug,
    c.struct("Bits", { low: { type: c.unsignedInt, bits: 3 }, high: { type: c.int, bits: 5 } }),
  );
  const square = debug.inlineFunction("square", { line: 2, returns: int, params: { x: int } });
  debug.global(module.variable("calls", i32, { initializer: 7 }), int, { line: 1 });

  const sum = module.define("sum", { returns: i32, params: [i32] }, (b, argument) => {
    debug.function(b, { line: 4, returns: int, params: { count: int } });
    const count = b.variable(argument);
    debug.parameter(b, "count", count);
    debug.at(b, 5, 3);
    const total = b.variable(i32.const(0));
    debug.local(b, "total", int, total);
    debug.at(b, { line: 6, column: 3 });
    const layout = structType([i32, double, ptr]);
    const head = b.variable(layout.const([5, 1.5, ptr.null()]));
    b.store(head.address, b.structGep(layout, head.address, 2));
    debug.local(b, "head", list, head);
    debug.at(b, 7, 3);
    b.forRange(0, count.get(), (i) =>
      debug.block(b, { line: 8, column: 5 }, () => {
        const row = arrayType(i32, 2);
        const grid = b.variable(arrayType(row, 2).const([row.const([1, 2]), row.const([3, 4])]));
        debug.local(b, "grid", debug.arrayType(debug.arrayType(int, 2), 2), grid);
        debug.local(b, "colour", colour, b.variable(i32.const(2)));
        debug.local(b, "bits", bits, b.variable(i32.const(0b11101_101)));
        debug.local(b, "limit", int, { value: i32.const(99) });
        debug.at(b, 9, 14);
        const squared = debug.inlined(b, square, () => {
          const x = b.variable(i);
          debug.parameter(b, "x", x);
          debug.at(b, 3, 3);
          return b.mul(x.get(), x.get());
        });
        total.set(b.add(total.get(), squared));
      }),
    );
    debug.at(b, 11, 3);
    b.ret(total.get());
  });
  module.define("main", { returns: i32 }, (b) => {
    debug.function(b, { line: 13, returns: int });
    debug.at(b, 14, 3);
    b.ret(b.call(sum, [4]));
  });
  return module;
}

import { functionType, i32, Module, ptr } from "irsmith";

/** A program that returns 42 through a trampoline. With `escapes`, it also hands the pointer to another function. */
export function nestedProgram(target: string, escapes: boolean): Module {
  const module = new Module("nested", { target });
  const type = functionType(i32, [i32]);
  const attributes = { params: [{ nest: true }] };
  const add = module.define(
    "add",
    { returns: i32, params: [ptr, i32], attributes, linkage: "internal" },
    (b, frame, x) => b.ret(b.add(b.load(i32, frame), x)),
  );
  const apply = module.define("apply", { returns: i32, params: [ptr, i32] }, (b, f, x) =>
    b.ret(b.call(f, [x], { type })),
  );
  module.define("main", { returns: i32 }, (b) => {
    const pointer = b.trampoline(add, b.variable(i32.const(20)).address);
    const once = b.call(pointer, [2], { type });
    b.ret(escapes ? b.call(apply, [pointer, once]) : b.call(pointer, [once], { type }));
  });
  return module;
}

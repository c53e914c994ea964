// A user's program that needs every part of the package: both formats, C, the three engines and the JIT's buffers.
import { i32, Module, parseModule, ptr, SourceError, writeBitcode } from "irsmith";
import { importC } from "irsmith/c";
import { foldTrampolines } from "irsmith/passes";
import { build, defaultTarget, jit, preprocess, run } from "irsmith/run";

async function divide(engine) {
  const target = defaultTarget({ engine });
  const module = new Module("divide", { target });
  const libc = importC(module, await preprocess("#include <stdio.h>\n#include <stdlib.h>", { target }));
  module.define("main", { returns: i32 }, (b) => {
    const result = libc.call(b, "div", [17, 5]);
    libc.call(b, "printf", ["%d r %d", result.get("quot"), result.get("rem")]);
    b.ret(0);
  });
  foldTrampolines(module);
  const copy = parseModule(Buffer.from(writeBitcode(module)));
  return (await run(copy, { engine, capture: true, stdin: Buffer.from("unread") })).stdout;
}

async function doubleInPlace() {
  const module = new Module("double", { target: defaultTarget({ engine: "jit" }) });
  module.define("twice", { params: [ptr] }, (b, address) => b.store(b.mul(b.load(i32, address), 2), address));
  const compiled = await jit(module, { engine: "jit" });
  const bytes = Buffer.from([21, 0, 0, 0]);
  compiled.functions.twice(bytes);
  compiled.dispose();
  return bytes[0];
}

async function explainsMissingFolder() {
  const module = parseModule("define i32 @main() {\n  ret i32 0\n}");
  const error = await build(module, { output: "no/such/folder/a.o" }).catch((thrown) => thrown);
  return error instanceof SourceError && error.message.includes("no/such/folder");
}

export async function results() {
  const outputs = [await divide("clang"), await divide("jit"), await divide("wasm")];
  return [...outputs, await doubleInPlace(), await explainsMissingFolder()].join(", ");
}

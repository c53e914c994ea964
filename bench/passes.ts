// `npm run bench:passes`: the passes and `findReferences`, each at two sizes. Linear work doubles.
import { DebugInfo, findReferences, functionType, i32, intType, Module, ptr } from "irsmith";
import { foldTrampolines, instrumentCoverage, lowerArm64EC } from "irsmith/passes";
import { printTable } from "./measure.ts";

const RUNS = 3;
const SIZE = 20_000;

/** One function of `size` branches, each on a line of its own and each using one global. */
function branches(size: number): Module {
  const module = new Module("branches.src", { target: "x86_64-linux-gnu" });
  const debug = new DebugInfo(module);
  const total = module.variable("total", i32, { initializer: 0 });
  module.define("f", { params: [i32] }, (b, x) => {
    debug.function(b, { line: 1 });
    for (let line = 2; line < size + 2; line++) {
      debug.at(b, line);
      b.if(b.icmp("eq", x, line), () => b.store(x, total));
    }
  });
  return module;
}

/** One function with `size` trampolines. */
function trampolines(size: number): Module {
  const module = new Module("trampolines", { target: "x86_64-linux-gnu" });
  const nested = module.declare("nested", { params: [ptr, i32], attributes: { params: [{ nest: true }] } });
  const type = functionType(nested.functionType.returns, [i32]);
  module.define("f", { params: [ptr] }, (b, frame) => {
    for (let index = 0; index < size; index++) b.call(b.trampoline(nested, frame), [index], { type });
  });
  return module;
}

/** `size` functions, each calling an import of its own and a pointer. */
function imports(size: number): Module {
  const module = new Module("imports", { target: "arm64ec-pc-windows-msvc" });
  for (let index = 0; index < size; index++) {
    const imported = module.declare(`import${index}`, { params: [intType(8 << (index % 4))] });
    module.define(`f${index}`, { params: [ptr] }, (b, pointer) => {
      b.call(imported, [1]);
      b.call(pointer, [2], { type: imported.functionType });
    });
  }
  return module;
}

const CASES: Record<string, [make: (size: number) => Module, work: (module: Module) => unknown]> = {
  "gcov, on branches in one function": [branches, instrumentCoverage],
  "fold-trampolines, on trampolines in one function": [trampolines, foldTrampolines],
  "arm64ec, on functions with an import each": [imports, lowerArm64EC],
  "refs, on uses of one global": [branches, (module) => findReferences(module, "total")],
};

function time(work: (module: Module) => unknown, module: Module): number {
  globalThis.gc?.();
  const start = performance.now();
  work(module);
  return performance.now() - start;
}

const rows = Object.entries(CASES).map(([title, [make, work]]) => {
  const best = (size: number): number => Math.min(...Array.from({ length: RUNS }, () => time(work, make(size))));
  return [title, best(SIZE / 2).toFixed(0), best(SIZE).toFixed(0)];
});
printTable(["Milliseconds", String(SIZE / 2), String(SIZE)], rows);

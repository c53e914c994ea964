// `npm run bench:passes`: the passes, `findReferences`, `link` and an edit, each at two sizes. Linear work doubles.
import {
  type Block,
  DebugInfo,
  findReferences,
  functionType,
  i32,
  intType,
  link,
  Module,
  parseModule,
  ptr,
} from "irsmith";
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

/** `size` modules, each with a struct, a comdat and named metadata of its own. */
function units(size: number): Module[] {
  const unit = (index: number): string => `%S = type { [${index} x i8] }
    $g${index} = comdat any
    @g${index} = weak_odr global %S zeroinitializer, comdat
    !units = !{!0}
    !0 = !{i32 ${index}}`;
  return Array.from({ length: size }, (_, index) => parseModule(unit(index)));
}

/** The `size` unreachable blocks that lead to one phi. */
function deadArms(size: number): Block[] {
  const arms: Block[] = [];
  new Module("arms").define("f", { returns: i32 }, (b) => {
    const end = b.addBlock();
    const start = b.block;
    b.br(end);
    while (arms.length < size) arms.push(b.addBlock());
    for (const arm of arms) b.at(arm, () => b.br(end));
    b.positionAtEnd(end);
    b.ret(b.phi(i32, [[-1, start], ...arms.entries()]));
  });
  return arms;
}

function eraseAll(blocks: Block[]): void {
  for (const block of blocks) block.erase();
}

/** A row of the table: the least milliseconds of a few runs, at half size and at full size. */
function row<T>(title: string, make: (size: number) => T, work: (input: T) => unknown): string[] {
  const time = (size: number): number => {
    const input = make(size);
    globalThis.gc?.();
    const start = performance.now();
    work(input);
    return performance.now() - start;
  };
  const best = (size: number): number => Math.min(...Array.from({ length: RUNS }, () => time(size)));
  return [title, best(SIZE / 2).toFixed(0), best(SIZE).toFixed(0)];
}

const rows = [
  row("gcov, on branches in one function", branches, instrumentCoverage),
  row("fold-trampolines, on trampolines in one function", trampolines, foldTrampolines),
  row("arm64ec, on functions with an import each", imports, lowerArm64EC),
  row("refs, on uses of one global", branches, (module) => findReferences(module, "total")),
  row("link, on a list of modules", units, (modules) => link(new Module(), modules)),
  row("erase, on the blocks that lead to one phi", deadArms, eraseAll),
];
printTable(["Milliseconds", String(SIZE / 2), String(SIZE)], rows);

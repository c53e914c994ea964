// `npm run bench:shapes`: inputs that make careless code quadratic, each at two sizes. Linear work doubles.
import {
  arrayType,
  assertValid,
  type Builder,
  type IRFunction,
  i8,
  i32,
  Module,
  parseModule,
  printModule,
  replaceAllUses,
  type Value,
  writeBitcode,
} from "irsmith";
import { printTable } from "./measure.ts";

const RUNS = 3;

function functionOf(body: (b: Builder, x: Value) => unknown): Module {
  const module = new Module("shape");
  module.define("f", { returns: i32, params: [i32] }, body);
  return module;
}

function chain(size: number, name?: string): Module {
  return functionOf((b, x) => {
    let value = x;
    for (let index = 0; index < size; index++) value = b.add(value, x, name);
    b.ret(value);
  });
}

function blocks(size: number): Module {
  return functionOf((b, x) => {
    for (let index = 0; index < size / 2; index++) b.if(b.icmp("eq", x, index), () => b.add(x, 1));
    b.ret(x);
  });
}

function wideSwitch(size: number): Module {
  return functionOf((b, x) => {
    const cases = Array.from({ length: size }, (_, index) => [index, b.addBlock()] as const);
    const end = b.addBlock("end");
    const entry = b.block;
    b.switch(x, end, cases);
    for (const [, block] of cases) b.at(block, () => b.br(end));
    b.positionAtEnd(end);
    b.ret(b.phi(i32, [[-1, entry], ...cases]));
  });
}

function bigArray(size: number): Module {
  const module = new Module("shape");
  const type = arrayType(i8, size);
  module.variable("data", type, { initializer: type.const(new Uint8Array(size).map((_, index) => index * 7)) });
  return module;
}

const SHAPES: Record<string, [make: (size: number) => Module, size: number]> = {
  "1,000,000 instructions in a function": [chain, 1e6],
  "100,000 blocks": [blocks, 1e5],
  "100,000-way switch and phi": [wideSwitch, 1e5],
  "100,000 values of one name": [(size) => chain(size, "same"), 1e5],
  "100 MB constant array": [bigArray, 1e8],
};

function replaceEveryValue(fn: IRFunction): void {
  const stand = i32.const(0);
  for (const instruction of fn.instructions) if (instruction.type === i32) replaceAllUses(instruction, stand);
}

/** The milliseconds of each phase. */
function timePhases(make: (size: number) => Module, size: number): number[] {
  const times: number[] = [];
  const timed = <T>(step: () => T): T => {
    globalThis.gc?.();
    const start = performance.now();
    const result = step();
    times.push(performance.now() - start);
    return result;
  };
  const module = timed(() => make(size));
  timed(() => assertValid(module));
  const pieces: Uint8Array[] = [];
  timed(() => printModule(module, (bytes) => pieces.push(bytes.slice())));
  const text = Buffer.concat(pieces.splice(0));
  timed(() => parseModule(text));
  const bitcode = timed(() => writeBitcode(module));
  timed(() => parseModule(bitcode));
  timed(() => module.functions.forEach(replaceEveryValue));
  return times;
}

/** The least of a few runs, since a collection or a neighbour can triple one. */
function bestTimes(make: (size: number) => Module, size: number): string[] {
  const runs = Array.from({ length: RUNS }, () => timePhases(make, size));
  return runs[0].map((_, phase) => Math.min(...runs.map((times) => times[phase])).toFixed(0));
}

const rows = Object.entries(SHAPES).map(([title, [make, size]]) => {
  const half = bestTimes(make, size / 2);
  return [title, ...bestTimes(make, size).map((time, phase) => `${half[phase]} → ${time}`)];
});
printTable(
  [
    "Milliseconds, at half size → full size",
    "Build",
    "Verify",
    "Print",
    "Parse",
    "Write bitcode",
    "Read bitcode",
    "Replace uses",
  ],
  rows,
);

// The same through irsmith, as a user writes it. With "rounds" it prints its memory as it compiles and disposes.
import { i32, Module } from "irsmith";
import { jit } from "irsmith/run";
import { measure } from "./measure.mjs";

function compile() {
  const module = new Module("sum");
  module.define("add", { returns: i32, params: [i32, i32] }, (b, x, y) => b.ret(b.add(x, y)));
  return jit(module);
}

if (process.argv[2] === "rounds") {
  for (let round = 1; round <= 10_000; round++) {
    const compiled = await compile();
    if (compiled.functions.add(round, 1) !== round + 1) throw new Error(`Round ${round} gave a wrong sum.`);
    compiled.dispose();
    if (round % 1000 !== 0) continue;
    globalThis.gc();
    await new Promise(setImmediate);
    console.log(`  after ${round} rounds: ${(process.memoryUsage().rss / 2 ** 20).toFixed(1)} MiB`);
  }
} else {
  measure((await compile()).functions.add);
}

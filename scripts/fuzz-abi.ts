// Compares random prototypes with clang-22's, in declarations and at call sites.
// Usage: npm run fuzz:abi -- [--count N] [--seed N] [--target T]...
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { compareBatch, variantsOf } from "../test/support/abi-oracle.ts";
import { C_TARGETS } from "../test/support/c-types.ts";

const BATCHES = 40;
const SHOWN_PER_BATCH = 3;

const { values } = parseArgs({
  options: {
    count: { type: "string", default: "20000" },
    seed: { type: "string", default: "1" },
    target: { type: "string", multiple: true, default: C_TARGETS },
  },
});
const count = Number(values.count);
const batchSize = Math.min(500, Math.max(100, Math.ceil(count / BATCHES)));
let folder: string | undefined;

for (const name of values.target) {
  const [bare, ...others] = variantsOf(name);
  let different = 0;
  for (let batch = 0; batch * batchSize < count; batch++) {
    // Half of the batches have options, and one in eleven is C++.
    const variant = batch % 2 === 1 && others.length > 0 ? others[(batch >> 1) % others.length] : bare;
    const seed = Number(values.seed) * 1_000_003 + C_TARGETS.indexOf(name) * 10_007 + batch;
    const size = Math.min(batchSize, count - batch * batchSize);
    const { source, found } = compareBatch(name, variant, seed, size, batch % 11 === 4);
    if (found.length === 0) continue;
    different += found.length;
    folder ??= mkdtempSync(join(tmpdir(), "irsmith-fuzz-"));
    const file = join(folder, `${name}-${batch}.h`);
    writeFileSync(file, source);
    console.log(`${found.slice(0, SHOWN_PER_BATCH).join("\n")}\n  types: ${file}`);
    process.exitCode = 1;
  }
  console.log(`${name}: ${count} prototypes, ${different} differences`);
}

// Compiles random programs from csmith with compileC, and compares their checksums with those of Clang's builds.
// Usage: npm run csmith -- [--count N] [--seed N] [--target T]...
// It takes the targets in turn until N programs have been compared.
import { withTemporaryFolder } from "../src/run/cleanup.ts";
import { COMPILED_TARGETS, compareCsmith } from "../test/support/compile-c.ts";
import { fuzzOptions } from "./fuzz-options.ts";

const { targets, count, seed: firstSeed } = fuzzOptions(COMPILED_TARGETS, 1000);
const REPORT_EVERY = 50;

function outcomeOf(seed: number, target: string, folder: string): string {
  try {
    return compareCsmith(seed, target, folder);
  } catch (error) {
    return (error as Error).message;
  }
}

await withTemporaryFolder(async (folder) => {
  let compared = 0;
  let failed = 0;
  for (let seed = firstSeed; compared < count; seed++) {
    const target = targets[compared % targets.length];
    const outcome = outcomeOf(seed, target, folder);
    if (outcome === "endless") continue;
    compared++;
    if (outcome !== "same") console.log(`seed ${seed} on ${target}: ${outcome}`);
    if (outcome !== "same" && outcome !== "crashes with Clang too") {
      failed++;
      process.exitCode = 1;
    }
    if (compared % REPORT_EVERY === 0 || compared === count) {
      console.log(`${compared} compared, ${failed} failed, ${seed - firstSeed + 1 - compared} left out as endless`);
    }
  }
});

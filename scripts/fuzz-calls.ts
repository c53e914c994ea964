// Pairs random callers and callees with those of GCC and Clang, and checks that every value arrives.
// Usage: npm run fuzz:calls -- [--count N] [--seed N] [--target T]...
import { withTemporaryFolder } from "../src/run/cleanup.ts";
import { variantsOf } from "../test/support/abi-oracle.ts";
import { C_TARGETS } from "../test/support/c-types.ts";
import { foldCalls, foldVaArg, POINTER_LIST_TARGETS, RUNNING_TARGETS, runCalls } from "../test/support/call-runs.ts";
import { batches, fuzzOptions } from "./fuzz-options.ts";

const { targets, count, seed } = fuzzOptions(C_TARGETS, 400);
await withTemporaryFolder(async (folder) => {
  for (const target of targets) {
    const variants = variantsOf(target);
    const runs = RUNNING_TARGETS.includes(target);
    const failures: string[] = [];
    let excused = 0;
    for (const [index, size] of batches(count, 50).entries()) {
      const batch = { target, seed: seed * 1009 + index, count: size, folder };
      // Where code runs, one batch in four is against Clang, and one is folded with other target options.
      const outcome =
        runs && index % 4 !== 3
          ? runCalls({ ...batch, optimize: index % 8 > 3 || index % 4 === 1, againstClang: index % 4 === 2 })
          : foldCalls({ ...batch, variant: variants[(index + (runs ? index >> 2 : 0)) % variants.length] });
      const found = [...outcome.failures, ...(POINTER_LIST_TARGETS.includes(target) ? foldVaArg(batch) : [])];
      failures.push(...found.map((failure) => `seed ${batch.seed}: ${failure}`));
      excused += outcome.excused;
    }
    console.log(
      `${target}: ${2 * count} calls, ${failures.length} failed, ${excused} set apart (Clang fails too, or no fold)`,
    );
    for (const failure of failures) console.log(`  ${failure}`);
    if (failures.length > 0) process.exitCode = 1;
  }
});

// Passes random types from code built by clang-22 to code built by GCC, and lists any that come to harm unwarned.
// Usage: npm run check:gcc -- [--count N] [--seed N] [--target T]...
import { withTemporaryFolder } from "../src/run/cleanup.ts";
import { compareWithGcc, GCC_TARGETS } from "../test/support/c-gcc.ts";
import { batches, fuzzOptions } from "./fuzz-options.ts";

const { targets, count, seed } = fuzzOptions(Object.keys(GCC_TARGETS), 2000);
await withTemporaryFolder(async (folder) => {
  for (const target of targets) {
    const results = batches(count, 500).map((size, batch) => compareWithGcc(target, seed * 1009 + batch, size, folder));
    const harmed = results.reduce((sum, result) => sum + result.harmed, 0);
    const unwarned = results.flatMap((result) => result.unwarned);
    console.log(`${target}: ${count} types, ${harmed} harmed, ${unwarned.length} of them with no warning`);
    for (const definition of unwarned) console.log(`  ${definition}`);
    if (unwarned.length > 0) process.exitCode = 1;
  }
});

// Compares the layout of random records with clang-22's.
// Usage: npm run fuzz:layout -- [--count N] [--seed N] [--target T]...
import { compareLayouts } from "../test/support/c-layouts.ts";
import { C_TARGETS } from "../test/support/c-types.ts";
import { batches, fuzzOptions } from "./fuzz-options.ts";

const { targets, count, seed } = fuzzOptions(C_TARGETS, 20_000);
for (const [index, target] of targets.entries()) {
  const found = batches(count, 2000).flatMap((size, batch) =>
    compareLayouts(target, seed * 1_000_003 + index * 1009 + batch, size),
  );
  for (const difference of found.slice(0, 5)) console.log(difference);
  console.log(`${target}: ${count} records, ${found.length} differences`);
  if (found.length > 0) process.exitCode = 1;
}

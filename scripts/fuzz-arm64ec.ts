// Compares the objects from the arm64ec pass with those from llc-22's own, on random signatures.
// Usage: npm run fuzz:arm64ec -- [--count N] [--seed N]
import { ARM64EC, objectDifference, randomModule } from "../test/support/arm64ec.ts";
import { fuzzOptions } from "./fuzz-options.ts";

const { count, seed } = fuzzOptions([ARM64EC], 5000);
let [covered, differing] = [0, 0];
for (let batch = 0; covered < count; batch++) {
  const { text, signatures } = randomModule(seed * 1009 + batch, 100);
  const difference = objectDifference(text, batch % 3 === 0 ? "-O0" : "-O2");
  covered += signatures;
  if (difference !== undefined && differing++ < 3) console.log(difference);
}
console.log(`${covered} signatures, ${differing} modules differ`);
if (differing > 0) process.exitCode = 1;

// Compares coverage with LLVM's on csmith's programs: npm run fuzz:gcov -- [COUNT] [FIRST_SEED]
import { isDeepStrictEqual } from "node:util";
import { makeTemporaryFolder, removeFolder } from "../src/run/cleanup.ts";
import { compareWithLlvm, csmithProgram, TimeoutError } from "../test/support/gcov.ts";

/** Some of csmith's programs never end. */
const RUN_LIMIT_MS = 1500;

const [wanted = 200, firstSeed = 1] = process.argv.slice(2).map(Number);
if (!(wanted >= 1 && Number.isInteger(firstSeed))) throw new Error("Usage: npm run fuzz:gcov -- [COUNT] [FIRST_SEED]");
let [compared, failed, endless] = [0, 0, 0];
for (let seed = firstSeed; compared < wanted; seed++) {
  const folder = makeTemporaryFolder();
  try {
    const pairs = compareWithLlvm(folder, csmithProgram(seed, folder), RUN_LIMIT_MS);
    const differing = Object.keys(pairs).filter((what) => !isDeepStrictEqual(...pairs[what]));
    compared++;
    if (differing.length === 0) removeFolder(folder);
    else {
      failed++;
      console.log(`Seed ${seed}, kept in ${folder}, differs between: ${differing.join("; ")}`);
    }
    if (compared % 20 === 0) console.log(`${compared} compared`);
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
    removeFolder(folder);
    endless++;
  }
}
console.log(`${compared - failed} of ${compared} programs agree. ${endless} more did not end, and were left out.`);
process.exitCode = failed === 0 ? 0 : 1;

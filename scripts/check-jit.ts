// Compares csmith's programs on the JIT with the same programs linked: npm run check:jit -- [COUNT] [FIRST_SEED]
import { withTemporaryFolder } from "../src/run/cleanup.ts";
import { linkedAndJitted } from "../test/support/jit-programs.ts";

const [wanted = 100, firstSeed = 1] = process.argv.slice(2).map(Number);
let [compared, failed, endless] = [0, 0, 0];
for (let seed = firstSeed; compared < wanted; seed++) {
  const outputs = await withTemporaryFolder((folder) => linkedAndJitted(seed, folder));
  if (outputs === undefined) {
    endless++;
    continue;
  }
  compared++;
  if (outputs.jitted !== outputs.linked) {
    failed++;
    console.log(`Seed ${seed} differs.`);
  }
  if (compared % 20 === 0) console.log(`${compared} compared`);
}
console.log(`${compared - failed} of ${compared} programs agree. ${endless} more did not end, and were left out.`);
process.exitCode = failed === 0 ? 0 : 1;

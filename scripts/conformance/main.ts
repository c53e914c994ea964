// npm run conformance -- FOLDER...: compares irsmith with llvm-as-22 on every .ll file under the folders.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { compareWithLlvm, type Outcome } from "./compare.ts";

function stop(message: string): never {
  console.error(`${message}\nUsage: npm run conformance -- FOLDER...`);
  process.exit(2);
}

function filesAt(argument: string): string[] {
  // npm runs a script in the package's folder, wherever it was called from.
  const path = resolve(process.env.INIT_CWD ?? ".", argument);
  if (!existsSync(path)) stop(`${argument} does not exist.`);
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ll"));
  return names
    .sort()
    .map((name) => join(path, name))
    .filter((file) => statSync(file).isFile());
}

function share(count: number, total: number): string {
  return total === 0 ? "0" : `${count} (${((100 * count) / total).toFixed(1)}%)`;
}

const files = process.argv.slice(2).flatMap(filesAt);
if (files.length === 0) stop("There are no .ll files to compare.");

const counts: Record<Outcome, number> = { same: 0, refused: 0, changed: 0, rejected: 0, missed: 0, crashed: 0 };
for (const file of files) {
  const { outcome, detail } = compareWithLlvm(new Uint8Array(readFileSync(file)));
  counts[outcome]++;
  if (outcome !== "same" && outcome !== "rejected") console.log(`${outcome}: ${file}\n  ${detail}`);
}

const { same, refused, changed, rejected, missed, crashed } = counts;
const valid = same + refused + changed;
console.log(`
Files                              ${files.length}
LLVM accepts                       ${valid}
  unchanged on all three routes    ${share(same, valid)}
  refused with a message           ${refused}
  changed in silence               ${changed}
LLVM rejects                       ${rejected + missed}
  we reject too                    ${share(rejected, rejected + missed)}
  we accept                        ${missed}
Crashes                            ${crashed}`);
process.exitCode = changed + crashed > 0 ? 1 : 0;

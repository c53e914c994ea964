// Prints a digest of the module in a file, from its first function on. It is a process of its own because a
// child's peak memory starts from its parent's, so the benchmark must never hold a module.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const text = readFileSync(process.argv[2], "latin1");
// The order of a block's predecessors depends on how the module was read.
const functions = text.slice(text.indexOf("define ")).replace(/ +; preds = .*/g, "");
console.log(createHash("sha256").update(functions).digest("hex"));

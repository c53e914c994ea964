// `npm run bench:header`: `preprocess` and `parseC` of MinGW's windows.h, beside Clang checking it.
import { writeFileSync } from "node:fs";
import { llvmTool } from "../test/support/llvm-tools.ts";
import { type Command, compare, inWork, nodeScript, publishTable } from "./measure.ts";

const TARGET = "x86_64-w64-windows-gnu";
const ROUNDS = 11;
const source = inWork("windows.c");
writeFileSync(source, "#include <windows.h>\n");

const contenders: Record<string, Command> = {
  "clang-22 -fsyntax-only": [llvmTool("clang"), `--target=${TARGET}`, "-fsyntax-only", source],
  "preprocess and parseC": [...nodeScript("header-contender"), source, TARGET],
};
const results = compare(Object.values(contenders), ROUNDS);
const rows = Object.keys(contenders).map((name, at) => [
  name,
  results[at].wall.toFixed(2),
  results[at].ratio.toFixed(2),
]);
publishTable("header", ["Contender", "Wall s", "Ratio"], rows);

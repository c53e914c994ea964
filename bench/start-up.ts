// `npm run bench:start-up`: what loading irsmith adds to Node's own start.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, type Command, compare, publishTable, WORK } from "./measure.ts";

function file(name: string, text: string): string {
  writeFileSync(join(WORK, name), text);
  return join(WORK, name);
}

mkdirSync(WORK, { recursive: true });
const commands: Record<string, Command> = {
  "An empty script": [process.execPath, file("empty.mjs", "")],
  'import "irsmith"': [process.execPath, file("import.mjs", 'import "irsmith";')],
  "irsmith verify": [process.execPath, CLI, "verify", file("small.ll", "define i32 @main() {\n  ret i32 0\n}\n")],
};
const results = compare(Object.values(commands), 101);
const rows = Object.keys(commands).map((title, at) => [
  title,
  results[at].ratio.toFixed(2),
  (results[at].wall * 1000).toFixed(0),
]);
publishTable("start-up", ["Process", "Ratio", "Wall ms"], rows);

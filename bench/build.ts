// `npm run bench:build [-- --rounds N] [--only PATTERN]`: the time from a module to an executable, over that of plain
// Clang on the module's text. docs/performance.md has the method.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { llvmTool } from "../test/support/llvm-tools.ts";
import {
  type Command,
  capture,
  compare,
  measure,
  median,
  nodeScript,
  publishTable,
  ROOT,
  type Sample,
  WORK,
} from "./measure.ts";
import { releasedFrontEndText } from "./released-text.ts";

const { values } = parseArgs({
  options: { rounds: { type: "string" }, only: { type: "string", default: "" }, write: { type: "boolean" } },
});
const isWanted = (title: string) => new RegExp(values.only, "i").test(title);
const roundsOr = (usual: number) => Number(values.rounds ?? usual);

const FOLDER = join(WORK, "build");
const CACHE = join(FOLDER, "cache");
const [CLANGS, OURS] = [join(FOLDER, "by-clang"), join(FOLDER, "by-irsmith")];

/** Duktape with a `main` that runs a script of calls, strings, objects and a sort. */
const DUKTAPE_MAIN = String.raw`
  #include "/usr/share/duktape/duktape.c"
  int main(void) {
    duk_context *context = duk_create_heap_default();
    duk_eval_string(context,
      "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
      "var table = {}, list = [];"
      "for (var i = 0; i < 60000; i++) { table['k' + i % 5000] = i; list.push(i * 7919 % 10007); }"
      "list.sort(function (a, b) { return a - b; });"
      "fib(29) + JSON.stringify(table).replace(/[0-4]+/g, 'x').length + list[30000]");
    printf("%d\n", duk_get_int(context, -1));
    return 0;
  }`;

function file(name: string, text: string | Uint8Array): string {
  writeFileSync(join(FOLDER, name), text);
  return join(FOLDER, name);
}

function duktapeText(level: number): string {
  const text = join(FOLDER, `duktape-O${level}.ll`);
  const flags = [`-O${level}`, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
  capture([llvmTool("clang"), ...flags, file("duktape.c", DUKTAPE_MAIN), "-o", text]);
  return text;
}

function frontEndText(): string {
  return file("front-end.ll", releasedFrontEndText());
}

function plainClang(text: string, level: number): Command {
  return [llvmTool("clang"), `-O${level}`, "-Wno-override-module", text, "-lm", "-o", CLANGS];
}

const withCache = (command: Command): Command => ["env", `IRSMITH_CACHE=${CACHE}`, ...command];
const emptyCache = () => rmSync(CACHE, { recursive: true, force: true });
const rows: string[][] = [];

function addRow(title: string, pairs: readonly (readonly [clang: Sample, ours: Sample])[]): void {
  const figure = (pick: (clang: Sample, ours: Sample) => number, digits: number) => {
    const value = median(pairs.map(([clang, ours]) => pick(clang, ours)));
    return Number.isNaN(value) ? "" : value.toFixed(digits);
  };
  rows.push([
    title,
    figure((clang, ours) => ours.wall / clang.wall, 2),
    figure((clang) => clang.wall, 2),
    figure((_, ours) => ours.wall, 2),
    figure((_, ours) => ours.cpu, 2),
    figure((_, ours) => ours.peakMiB, 0),
  ]);
  console.error(rows.at(-1)?.join("  "));
}

function timeBuilds(title: string, text: string, input: string, level: number): void {
  const contender = (...rest: string[]) => withCache([...nodeScript("build-contender"), input, String(level), ...rest]);
  const rounds = Array.from({ length: roundsOr(level === 0 ? 5 : 3) }, () => {
    emptyCache();
    return [plainClang(text, level), contender(OURS), contender(`${OURS}-edited`, "edited")].map(measure);
  });
  if (!capture([CLANGS]).equals(capture([OURS])))
    throw new Error(`${title}: the two programs print different results.`);
  addRow(
    title,
    rounds.map(([clang, clean]) => [clang, clean]),
  );
  addRow(
    `${title}, after one function changes`,
    rounds.map(([clang, , again]) => [clang, again]),
  );
}

function timeReadme(): void {
  const example = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"))?.[1] ?? "";
  const printing = example.replace("await run(module)", "console.log(String(module))");
  const text = file("readme.ll", capture([process.execPath, file("readme-text.mjs", printing)]).toString());
  const ours = withCache([process.execPath, file("readme.mjs", example)]);
  const rounds = Array.from({ length: roundsOr(21) }, () => {
    emptyCache();
    return [plainClang(text, 0), ours, ours].map(measure);
  });
  addRow(
    "The README's example, from process start",
    rounds.map(([clang, first]) => [clang, first]),
  );
  addRow(
    "The README's example, again",
    rounds.map(([clang, , again]) => [clang, again]),
  );
}

mkdirSync(FOLDER, { recursive: true });
for (const level of [0, 2]) {
  if (isWanted(`Front end -O${level}`)) timeBuilds(`Front end -O${level}`, frontEndText(), "front-end", level);
  if (!isWanted(`Duktape -O${level}`)) continue;
  const text = duktapeText(level);
  timeBuilds(`Duktape -O${level}`, text, text, level);
  if (level === 0) continue;
  const [clang, ours] = compare([[CLANGS], [OURS]], 7);
  addRow("Run time of Duktape at -O2", [[clang, ours]]);
}
if (isWanted("README")) timeReadme();
publishTable("builds", ["Work", "Ratio", "Clang s", "irsmith s", "CPU s", "Node's peak MiB"], rows);

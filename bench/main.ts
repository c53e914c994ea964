// `npm run bench`: each phase against LLVM's C++. docs/performance.md gives the method.
import { join } from "node:path";
import { parseArgs } from "node:util";
import {
  type Command,
  capture,
  compare,
  cppBaseline,
  moduleDigest,
  nodeScript,
  printTable,
  type Result,
  WORK,
} from "./measure.ts";
import { installPeers } from "./peers.ts";
import { DEFAULT_SIZE } from "./workload.ts";

const { values: options } = parseArgs({
  options: {
    json: { type: "boolean", default: false },
    only: { type: "string", multiple: true },
    peers: { type: "boolean", default: false },
    rounds: { type: "string", default: "5" },
    size: { type: "string", default: String(DEFAULT_SIZE) },
  },
});

interface Contender {
  readonly key: string;
  readonly command: Command;
  /** The module that it writes, which must be the baseline's. */
  readonly output?: string;
}

const { size } = options;
const baseline = cppBaseline();
const irsmith = nodeScript("contender");
const inWork = (name: string): string => join(WORK, name);
const [text, bitcode] = [inWork("baseline.ll"), inWork("baseline.bc")];

function writer(key: string, file: string, command: Command = [...irsmith, key]): Contender {
  return { key, command: [...command, size, inWork(file)], output: inWork(file) };
}

function reader(key: string, file: string): [Command, Contender[]] {
  return [[...baseline, key, size, file], [{ key, command: [...irsmith, key, size, file] }]];
}

const RACES: [baseline: Command, contenders: Contender[]][] = [
  [
    [...baseline, "buildAndPrint", size, text],
    [
      writer("buildAndPrint", "whole.ll"),
      writer("streamed", "streamed.ll"),
      writer("templateStrings", "strings.ll", nodeScript("template-strings")),
      writer("cppThroughString", "string.ll", [...baseline, "printToString"]),
      ...(options.peers
        ? Object.entries(installPeers()).map(([key, command]) => writer(key, `${key}.ll`, command))
        : []),
    ],
  ],
  reader("parse", text),
  reader("verify", text),
  [[...baseline, "writeBitcode", size, bitcode], [writer("writeBitcode", "ours.bc")]],
  reader("readBitcode", bitcode),
];

capture([...baseline, "buildAndPrint", size, text]);
capture([...baseline, "writeBitcode", size, bitcode]);
const expected = moduleDigest(text);
const isBaselines = (key: string, output: string): boolean =>
  key === "llvmlite" ? moduleDigest(output, false) === moduleDigest(text, false) : moduleDigest(output) === expected;

const results = new Map<string, [ours: Result, theirs: Result]>();
for (const [command, all] of RACES) {
  const contenders = all.filter(({ key }) => options.only?.includes(key) ?? true);
  if (contenders.length === 0) continue;
  const [theirs, ...ours] = compare(
    [command, ...contenders.map((contender) => contender.command)],
    Number(options.rounds),
  );
  for (const [index, { key, output }] of contenders.entries()) {
    if (output !== undefined && !isBaselines(key, output))
      throw new Error(`${key} wrote another module than LLVM's C++`);
    results.set(key, [ours[index], theirs]);
  }
}

if (options.json) {
  const ratios = [...results].map(([key, [ours]]) => [key, Number(ours.ratio.toFixed(3))]);
  console.log(JSON.stringify({ ratios: Object.fromEntries(ratios) }));
} else {
  const figures = ({ wall, cpu, peakMiB }: Result): string[] => [wall.toFixed(2), cpu.toFixed(2), peakMiB.toFixed(0)];
  const rows = [...results].map(([key, [ours, theirs]]) => [
    key,
    ours.ratio.toFixed(2),
    ...figures(ours),
    ...figures(theirs),
  ]);
  printTable(["Work", "Ratio", "Wall s", "CPU s", "Peak MiB", "C++ wall s", "C++ CPU s", "C++ peak MiB"], rows);
}

// `npm run bench`: each phase against LLVM's C++. docs/performance.md gives the method and the options.

import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { CURRENT_NODE } from "../test/support/installed.ts";
import { arithmeticRows } from "./arithmetic.ts";
import { CPP_SIZE } from "./cpp-source.ts";
import { PHASE_SIZE } from "./front-end.ts";
import { cppInput, frontEndInput } from "./inputs.ts";
import { capture, publishTable } from "./measure.ts";
import { formatRows, phaseRows, type Row } from "./phases.ts";
import { DEFAULT_SIZE } from "./workload.ts";

const { values: options } = parseArgs({
  options: {
    json: { type: "boolean", default: false },
    node: { type: "string", multiple: true },
    only: { type: "string", multiple: true },
    peers: { type: "boolean", default: false },
    rounds: { type: "string", default: "5" },
    scale: { type: "string", default: "1" },
    write: { type: "boolean", default: false },
  },
});

/** Where .ci/run installs a current Node. */
const nodes = options.node ?? [process.execPath, CURRENT_NODE].filter((node) => existsSync(node));
if (options.node === undefined && nodes.length === 1)
  console.error("Found no second Node. Name each with --node PATH.");
const settings = { nodes, rounds: Number(options.rounds) };
const scaled = (size: number): number => Math.max(1, Math.round(size * Number(options.scale)));

const SECTIONS: Record<string, () => Row[]> = {
  "front-end": () => phaseRows(frontEndInput(scaled(PHASE_SIZE)), settings),
  cpp: () => phaseRows(cppInput(scaled(CPP_SIZE)), settings),
  fmt: () => formatRows(cppInput(scaled(CPP_SIZE)), settings),
  arithmetic: () => arithmeticRows(scaled(DEFAULT_SIZE), settings, options.peers),
};

const chosen = options.only ?? Object.keys(SECTIONS);
const unknown = chosen.find((name) => !(name in SECTIONS));
if (unknown !== undefined) throw new Error(`--only takes one of ${Object.keys(SECTIONS).join(", ")}, not ${unknown}.`);
const rows = chosen.flatMap((name) => {
  console.error(`Timing ${name}…`);
  return SECTIONS[name]();
});

const versions = nodes.map(
  (node) => `Node ${Number.parseInt(capture([node, "-p", "process.versions.node"]).toString(), 10)}`,
);
if (options.json) console.log(JSON.stringify({ nodes: versions, rows }));
else {
  const figure = (value: number | undefined, digits: number): string =>
    value === undefined || Number.isNaN(value) ? "" : value.toFixed(digits);
  publishTable(
    "phases",
    ["Input", "Work", ...versions.map((name) => `Ratio, ${name}`), "Wall s", "CPU s", "Peak MiB", "LLVM s", "LLVM MiB"],
    rows.map(({ input, work, llvm, ours }) => [
      input,
      work,
      ...nodes.map((_, index) => figure(ours[index]?.ratio, 2)),
      figure(ours[0].wall, 2),
      figure(ours[0].cpu, 2),
      figure(ours[0].peakMiB, 0),
      figure(llvm.wall, 2),
      figure(llvm.peakMiB, 0),
    ]),
  );
}

// One timed reading of a header for bench/header.ts: FILE TARGET
import { parseC } from "irsmith/c";
import { preprocess } from "irsmith/run";

const [path, target] = process.argv.slice(2);
const start = performance.now();
const { functions } = parseC(await preprocess({ path }, { target }), { target });
const phase = (performance.now() - start) / 1000;
if (!functions.has("CreateFileW")) throw new Error("The header was not read.");
console.log(JSON.stringify({ phase, peakKiB: process.resourceUsage().maxRSS }));

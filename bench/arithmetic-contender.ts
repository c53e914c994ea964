// One timed run of the arithmetic workload. Usage: arithmetic-contender whole|streamed SIZE FILE.
import { openSync, writeFileSync } from "node:fs";
import { type ByteSink, Module, ModuleStream, printModule } from "irsmith";
import { report } from "./report.ts";
import { buildWorkload } from "./workload.ts";

const [mode, size, file] = process.argv.slice(2);
const descriptor = openSync(file, "w");
const sink: ByteSink = (bytes) => writeFileSync(descriptor, bytes);
const module = new Module("workload");

if (mode === "streamed") {
  const stream = new ModuleStream(module, sink, { reuseBuffer: true });
  buildWorkload(module, Number(size), (fn) => stream.write(fn));
  stream.end();
} else {
  buildWorkload(module, Number(size));
  printModule(module, sink, { reuseBuffer: true });
}
report();

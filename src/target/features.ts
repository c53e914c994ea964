import { UsageError } from "../support/errors.ts";
import { lazy } from "../support/lazy.ts";
import { didYouMean } from "../support/suggest.ts";
import { processorTable } from "./processor-table.ts";

/** The architectures that share one LLVM back end, and so one list of CPUs and features. */
export type ProcessorFamily = keyof ReturnType<typeof processorTable>;

type Implications = ReadonlyMap<string, readonly string[]>;

const texts = lazy(processorTable);
const parsed = new Map<string, Implications>();

function implications(family: ProcessorFamily | undefined, kind: "features" | "cpus"): Implications {
  if (family === undefined) return new Map();
  const text = texts()[family][kind];
  let table = parsed.get(text);
  if (!table) {
    const entries = text.split(/\s+/).map((entry) => entry.split("="));
    table = new Map(entries.map(([name, implied]) => [name, implied?.split(",") ?? []]));
    parsed.set(text, table);
  }
  return table;
}

/**
 * Refuses a CPU or feature that LLVM would ignore with a warning, leaving the convention other than was meant. Where
 * there is no list, any name passes.
 */
export function checkProcessorName(
  target: string,
  family: ProcessorFamily | undefined,
  kind: "features" | "cpus",
  name: string,
): void {
  const known = implications(family, kind);
  if (family === undefined ? /^\w[\w.+-]*$/.test(name) : known.has(name)) return;
  const listing = `"llc -mtriple=${target} -mattr=help" lists them.`;
  const hint = didYouMean(name, known.keys()) || ` ${listing}`;
  throw new UsageError(`"${name}" is not a ${kind === "cpus" ? "CPU" : "CPU feature"} of ${target}.${hint}`);
}

/**
 * Every feature in effect. As in LLVM, "+name" also turns on what the feature implies, "-name" also turns off what
 * depends on it, and later entries win.
 */
export function resolveFeatures(
  family: ProcessorFamily | undefined,
  cpu: string | undefined,
  changes: readonly string[],
): ReadonlySet<string> {
  const features = implications(family, "features");
  const cpus = implications(family, "cpus");
  const enabled = new Set<string>();

  const enable = (name: string): void => {
    const isCpu = name.startsWith("@");
    if (!isCpu) enabled.add(name);
    for (const implied of (isCpu ? cpus.get(name.slice(1)) : features.get(name)) ?? []) enable(implied);
  };
  const disable = (name: string): void => {
    if (!enabled.delete(name)) return;
    for (const [dependent, implied] of features) if (implied.includes(name)) disable(dependent);
  };

  if (cpu !== undefined) enable(`@${cpu}`);
  for (const change of changes) (change.startsWith("-") ? disable : enable)(change.slice(1));
  return enabled;
}

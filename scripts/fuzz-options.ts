// The options that the scripts which try random C types have in common.
import { parseArgs } from "node:util";

export function fuzzOptions(targets: string[], count: number): { targets: string[]; count: number; seed: number } {
  const { values } = parseArgs({
    options: {
      count: { type: "string", default: String(count) },
      seed: { type: "string", default: "1" },
      target: { type: "string", multiple: true, default: targets },
    },
  });
  return { targets: values.target, count: Number(values.count), seed: Number(values.seed) };
}

/** The sizes of the batches, of at most `most`, that make up `count`. */
export function batches(count: number, most: number): number[] {
  return Array.from({ length: Math.ceil(count / most) }, (_, index) => Math.min(most, count - index * most));
}

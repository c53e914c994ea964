import type { Step } from "../compiler.ts";

/** A step's arguments, with the path of each of its files in place of the name. */
export function commandLine(step: Omit<Step, "progress">, pathOf: (name: string) => string): string[] {
  const { inputs, needs = [], sideOutputs = [], scratch = [], output } = step;
  const names = new Set([...Object.keys(inputs), ...needs, ...sideOutputs, ...scratch, output]);
  const args = step.args.map((arg) => (names.has(arg) ? pathOf(arg) : arg));
  return step.tool === undefined ? [...args, "-o", pathOf(output)] : args;
}

/** A step's arguments apart from its inputs, whose names change when a unit moves. */
export function flagsOf({ args, inputs }: Pick<Step, "args" | "inputs">): string[] {
  return args.filter((arg) => !Object.hasOwn(inputs, arg));
}

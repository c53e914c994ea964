// Builds and prints the arithmetic workload. It has no metadata, attributes or structs, so it only compares builders.
import { type Command, checkSameModule, compare, cppProgram, inWork, nodeScript } from "./measure.ts";
import { installPeers } from "./peers.ts";
import type { Row, Settings } from "./phases.ts";

export function arithmeticRows(size: number, { nodes, rounds }: Settings, withPeers: boolean): Row[] {
  const onEachNode = (name: string, ...args: string[]): Command[] =>
    nodes.map((node) => [node, nodeScript(name)[1], ...args]);
  const contenders: [work: string, commands: Command[]][] = [
    ["Build and print", onEachNode("arithmetic-contender", "whole")],
    ["Build and stream", onEachNode("arithmetic-contender", "streamed")],
  ];
  if (withPeers) {
    contenders.push(["Template strings", onEachNode("template-strings")]);
    for (const [name, command] of Object.entries(installPeers())) contenders.push([name, [command]]);
  }

  const [expected, output] = [inWork("arithmetic-llvm.ll"), inWork("arithmetic.ll")];
  const baseline: Command = [...cppProgram("arithmetic-baseline"), String(size), expected];
  return contenders.map(([work, commands]) => {
    const contestants = commands.map((command): Command => [...command, String(size), output]);
    const [llvm, ...ours] = compare([baseline, ...contestants], rounds);
    // llvmlite cannot leave a value unnamed.
    checkSameModule(expected, [output], { withNames: work !== "llvmlite" });
    return { input: "Arithmetic", work, llvm, ours };
  });
}

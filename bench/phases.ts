// Times each phase on a real input, against LLVM's C++.
import { llvmTool } from "../test/support/llvm-tools.ts";
import type { Input } from "./inputs.ts";
import {
  CLI,
  type Command,
  capture,
  checkSameModule,
  compare,
  cppProgram,
  inWork,
  nodeScript,
  type Result,
  type Sample,
  summarize,
} from "./measure.ts";

export interface Settings {
  /** The Node programs to run irsmith on. */
  readonly nodes: readonly string[];
  readonly rounds: number;
}

export interface Row {
  readonly input: string;
  readonly work: string;
  readonly llvm: Result;
  /** One for each Node. */
  readonly ours: readonly Result[];
}

type Samples = Record<string, Sample>;

const TITLES = {
  generate: "Generate",
  read: "Parse text",
  verify: "Verify",
  print: "Print",
  writeBitcode: "Write bitcode",
  readBitcode: "Read bitcode",
};

/** One cold process for the phases that follow parsing, and one for reading bitcode. */
function runPhases(program: Command, input: Input, output: string): Samples {
  const run = (file: string, ...phases: string[]): Samples =>
    JSON.parse(capture([...program, file, output, ...phases]).toString());
  return {
    ...run(input.text, "read", "verify", "print", "writeBitcode"),
    readBitcode: run(input.bitcode, "read").read,
  };
}

export function phaseRows(input: Input, { nodes, rounds }: Settings): Row[] {
  const baseline = cppProgram("phases-baseline");
  const [, script] = nodeScript("phases-contender");
  const output = inWork("ours");
  const { generatorSize } = input;

  const runOurs = (node: string): Samples => {
    const samples = runPhases([node, script], input, output);
    if (generatorSize === undefined) return samples;
    return { ...samples, ...JSON.parse(capture([node, script, String(generatorSize), output, "generate"]).toString()) };
  };
  const allRounds = Array.from({ length: rounds }, (): Samples[] => {
    const llvm = runPhases(baseline, input, inWork("llvm"));
    // LLVM has no such generator. Reading its bitcode is the fastest way that it has to make the same module.
    return [{ ...llvm, generate: llvm.readBitcode }, ...nodes.map(runOurs)];
  });
  checkSameModule(input.bitcode, [`${output}.print`, `${output}.writeBitcode`]);

  const phases = Object.entries(TITLES).filter(([phase]) => phase in allRounds[0][1]);
  return phases.map(([phase, work]) => {
    const [llvm, ...ours] = summarize(allRounds.map((round) => round.map((samples) => samples[phase])));
    return { input: input.name, work, llvm, ours };
  });
}

const FORMATTERS: readonly { work: string; file: string; tool: Command }[] = [
  { work: "`irsmith fmt` to text", file: "fmt.ll", tool: [llvmTool("opt"), "-S"] },
  { work: "`irsmith fmt` to bitcode", file: "fmt.bc", tool: [llvmTool("llvm-as")] },
];

/** Whole `irsmith fmt` processes, against LLVM's tools with their verifier off. */
export function formatRows(input: Input, { nodes, rounds }: Settings): Row[] {
  const rows = FORMATTERS.map(({ work, file, tool }) => {
    const flags = ["-disable-verify", "-disable-auto-upgrade-debug-info"];
    const baseline: Command = [...tool, ...flags, input.text, "-o", inWork(`llvm-${file}`)];
    const commands = nodes.map((node): Command => [node, CLI, "fmt", input.text, "-o", inWork(file)]);
    const [llvm, ...ours] = compare([baseline, ...commands], rounds);
    return { input: input.name, work, llvm, ours };
  });
  checkSameModule(
    input.bitcode,
    FORMATTERS.map(({ file }) => inWork(file)),
  );
  return rows;
}

// Runs a pass pipeline on a file of IR, for native/pass-runner.ts.
import { readFileSync, writeFileSync } from "node:fs";
import type { ToolError } from "../errors.ts";
import { takeMessage } from "../jit/native/llvm-api.ts";
import { LLVMModules, type MachineOptions } from "../jit/native/llvm-modules.ts";
import { findLibLLVM } from "../native/libraries.ts";

export interface PassRequest {
  readonly inputFile: string;
  readonly outputFile: string;
  /** Gets a `PassFailure`, unless LLVM ends the process first. */
  readonly failureFile: string;
  readonly pipeline: string;
  readonly machine: Pick<MachineOptions, "triple" | "cpu" | "features">;
}

export interface PassFailure {
  /** Whether it is the pipeline's text that LLVM refused. */
  readonly isInPipeline: boolean;
  readonly said: string;
}

/** llvm/Config/Targets.def, for a build that has them all. */
const BACK_ENDS = `
  AArch64 AMDGPU ARC ARM AVR BPF CSKY DirectX Hexagon Lanai LoongArch M68k Mips MSP430 NVPTX PowerPC RISCV Sparc SPIRV
  SystemZ VE WebAssembly X86 XCore Xtensa`;
/** What `opt` asks of its target machine. */
const DEFAULTS = { optimization: 2, relocation: 0, codeModel: 0 };

function runPasses({ inputFile, outputFile, pipeline, machine: wanted }: PassRequest): PassFailure | undefined {
  const modules = new LLVMModules(findLibLLVM(), BACK_ENDS.trim().split(/\s+/), "run the passes");
  const machine = modules.createMachine({ ...wanted, ...DEFAULTS });
  if (!machine) modules.fail(`It has no back end for ${wanted.triple}.`);
  return modules.withModule(readFileSync(inputFile), (module) => {
    modules.retarget(module, wanted.triple, machine);
    const complaint = modules.runPasses(module, pipeline, machine);
    if (complaint !== undefined) return { isInPipeline: true, said: complaint };
    const message = new BigUint64Array(1);
    if (modules.api.PrintModuleToFile(module, outputFile, message)) modules.fail(takeMessage(modules.api, message[0]));
    return undefined;
  });
}

const request: PassRequest = JSON.parse(readFileSync(process.argv[2], "utf8"));
let failure: PassFailure | undefined;
try {
  failure = runPasses(request);
} catch (error) {
  const { output, message } = error as ToolError;
  failure = { isInPipeline: false, said: output || message };
}
if (failure) writeFileSync(request.failureFile, JSON.stringify(failure));

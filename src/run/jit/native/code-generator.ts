// Optimises IR and compiles it to an object file in memory, for this machine.
import { UnsupportedError } from "../../../support/errors.ts";
import { findTarget, type Target } from "../../../target/target.ts";
import type { Level } from "../../compiler.ts";
import { ToolError } from "../../errors.ts";
import type { LibLLVM } from "../../native/libraries.ts";
import { cString } from "./foreign.ts";
import type { Handle } from "./llvm-api.ts";
import { LLVMModules } from "./llvm-modules.ts";

const BACK_ENDS: Record<string, string> = { x64: "X86", ia32: "X86", arm64: "AArch64", arm: "ARM", riscv64: "RISCV" };
/** LLVMCodeGenOptLevel, as Clang chooses it. */
const CODE_LEVELS: Record<Level, number> = { 0: 0, 1: 1, 2: 2, 3: 3, s: 2, z: 2 };
/** LLVMRelocMode and LLVMCodeModel. */
const POSITION_INDEPENDENT = { relocation: 2, codeModel: 0 };
/** COFF has no table through which to reach data that is far away, so there every address is absolute. */
const ABSOLUTE = { relocation: 0, codeModel: 1 };
const EXTERNAL_LINKAGE = 0;
const FUNCTION_INDEX = -1;

export const STRUCTOR_LISTS = ["ctors", "dtors"] as const;
export type StructorList = (typeof STRUCTOR_LISTS)[number];

export interface Compiled {
  readonly bytes: Uint8Array;
  /** The lengths of `irsmith.ctors` and `irsmith.dtors`, which are lists of `{ i32 priority, ptr function, ptr data }`. */
  readonly listLengths: Partial<Record<StructorList, number>>;
}

export class CodeGenerator {
  readonly modules: LLVMModules;
  readonly target: Target;
  readonly #triple: string;
  readonly #machines = new Map<number, Handle>();

  constructor(libLLVM: LibLLVM) {
    const backEnd = BACK_ENDS[process.arch];
    if (!backEnd) throw new UnsupportedError(`The JIT does not run on ${process.arch}. Use the wasm engine.`);
    this.modules = new LLVMModules(libLLVM, [backEnd], "compile the module");
    this.#triple = this.modules.api.GetDefaultTargetTriple();
    const target = findTarget(this.#triple);
    if (!target?.supportsC || (target.objectFormat === "coff" && target.pointerBits === 32)) {
      throw new UnsupportedError(`The JIT does not support ${this.#triple}. Use the wasm engine.`);
    }
    this.target = target;
  }

  /** `notBuiltin` are functions that LLVM must not take for the C library's of the same name. */
  compile(text: Uint8Array, level: Level, notBuiltin: readonly string[] = []): Compiled {
    const { modules } = this;
    const { api } = modules;
    const machine = this.#machineFor(CODE_LEVELS[level]);
    return modules.withModule(text, (module, context) => {
      modules.retarget(module, this.#triple, machine);
      for (const name of notBuiltin) {
        const func = api.GetNamedFunction(module, cString(name));
        const kind = api.GetEnumAttributeKindForName("nobuiltin", "nobuiltin".length);
        if (func) api.AddAttributeAtIndex(func, FUNCTION_INDEX, api.CreateEnumAttribute(context, kind, 0));
      }
      // From LLVM 23 on, only attributes ask for small code.
      const pipeline = typeof level === "string" && modules.llvm >= 23 ? 2 : level;
      const complaint = modules.runPasses(module, `default<O${pipeline}>`, machine);
      if (complaint !== undefined) modules.fail(complaint);
      const listLengths = this.#exposeLists(module);
      return { bytes: modules.emit(module, machine), listLengths };
    });
  }

  #machineFor(optimization: number): Handle {
    let machine = this.#machines.get(optimization);
    if (machine === undefined) {
      const { api } = this.modules;
      machine = this.modules.createMachine({
        triple: this.#triple,
        cpu: api.GetHostCPUName(),
        features: api.GetHostCPUFeatures(),
        optimization,
        ...(this.target.objectFormat === "coff" ? ABSOLUTE : POSITION_INDEPENDENT),
      });
      if (!machine) throw new ToolError(`libLLVM has no back end for ${this.#triple}.`);
      this.#machines.set(optimization, machine);
    }
    return machine;
  }

  /** Each object format has its own way to list constructors. As ordinary variables, the lists read the same on all. */
  #exposeLists(module: Handle): Compiled["listLengths"] {
    const { api } = this.modules;
    const lengths: Compiled["listLengths"] = {};
    for (const list of STRUCTOR_LISTS) {
      const global = api.GetNamedGlobal(module, `llvm.global_${list}`);
      if (!global) continue;
      const name = `irsmith.${list}`;
      api.SetValueName2(global, name, name.length);
      api.SetLinkage(global, EXTERNAL_LINKAGE);
      lengths[list] = api.GetArrayLength(api.GlobalGetValueType(global));
    }
    return lengths;
  }
}

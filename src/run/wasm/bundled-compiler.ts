// The WebAssembly build of Clang and LLD, from the optional package @yowasp/clang. This file runs in a browser too.
import { concatBytes } from "../../support/text.ts";
import type { Compiler, Content, Job, Observer, Product, Recipe, Step } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { Progress } from "../progress.ts";
import { WASM_TARGET } from "./flags.ts";

export const BUNDLED_LLVM = 22;
export const NO_BUNDLED_CLANG =
  "The WebAssembly build of Clang is not installed. Install it with npm install @yowasp/clang@22.0.0-git20695-13.";

/** A job as plain data that can cross to another process. */
export interface BundledRequest {
  readonly tool: "clang" | "ar";
  readonly args: readonly string[];
  readonly files: Readonly<Record<string, Uint8Array>>;
  readonly output: string;
}

/** The bytes asked for, or, without them, what went wrong. */
export interface BundledReply {
  readonly bytes?: Uint8Array;
  readonly messages: string;
}

/** Serves a request, in this thread or elsewhere. */
export type BundledRunner = (request: BundledRequest, signal?: AbortSignal) => Promise<BundledReply>;

/** All of a content's bytes. */
export function contentBytes(content: Content): Uint8Array {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (typeof content !== "function") return content;
  const chunks: Uint8Array[] = [];
  content((bytes) => chunks.push(new Uint8Array(bytes)));
  return concatBytes(chunks);
}

function readFiles({ inputs }: Pick<Job, "inputs">): BundledRequest["files"] {
  return Object.fromEntries(Object.entries(inputs).map(([name, content]) => [name, contentBytes(content)]));
}

/** Clang for wasm32-wasip1. It sees no file but its inputs, which lie in its root folder, and its own C library. */
export class BundledCompiler implements Compiler {
  readonly llvm = BUNDLED_LLVM;
  readonly triple = WASM_TARGET;
  readonly #runner: BundledRunner;

  constructor(runner: BundledRunner) {
    this.#runner = runner;
  }

  async invoke(job: Job): Promise<Uint8Array> {
    return (await this.#run(job, readFiles(job), job.signal)).bytes;
  }

  async build(recipe: Recipe, observer: Observer): Promise<Product> {
    recipe.check();
    const steps = [...recipe.compiles, ...recipe.joins()];
    const inputs = steps.map(readFiles);
    const outputs: Record<string, Uint8Array> = {};
    const progress = new Progress(recipe, observer);
    for (const [index, step] of steps.entries()) {
      progress.start(step);
      const files = {
        ...inputs[index],
        ...Object.fromEntries((step.needs ?? []).map((name) => [name, outputs[name]])),
      };
      // The user's name for the result may look like an option.
      const rename = (name: string) => (name === recipe.output ? "result.bin" : name);
      const renamed = { ...step, args: step.args.map(rename), output: rename(step.output) };
      const { bytes, messages } = await this.#run(renamed, files, observer.signal);
      progress.finish(messages);
      outputs[step.output] = bytes;
    }
    return { bytes: outputs[recipe.output], sideFiles: new Map() };
  }

  async #run(step: Job & Pick<Step, "tool">, files: BundledRequest["files"], signal: AbortSignal | undefined) {
    const { output, action } = step;
    const tool = step.tool === undefined ? "clang" : "ar";
    const args = tool === "clang" ? [...step.args, "-o", output] : step.args;
    const { bytes, messages } = await this.#runner({ tool, args, files, output }, signal);
    if (bytes === undefined) throw new ToolError(`The WebAssembly build of Clang could not ${action}`, messages);
    return { bytes, messages };
  }
}

// The WebAssembly build of Clang and LLD, from the optional package @yowasp/clang. This file runs in a browser too.
import { concatBytes } from "../../support/text.ts";
import type { Compiler, Content, Job } from "../compiler.ts";
import { ToolError } from "../errors.ts";

export const BUNDLED_LLVM = 22;
export const NO_BUNDLED_CLANG =
  "The WebAssembly build of Clang is not installed. Install it with npm install @yowasp/clang@22.0.0-git20695-13.";

/** A job as plain data that can cross to another process. */
export interface BundledRequest {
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

/** Clang for wasm32-wasip1. It sees no file but its inputs, which lie in its root folder, and its own C library. */
export class BundledCompiler implements Compiler {
  readonly llvm = BUNDLED_LLVM;
  readonly parallelism = 1;
  readonly #runner: BundledRunner;

  constructor(runner: BundledRunner) {
    this.#runner = runner;
  }

  async invoke(job: Job): Promise<Uint8Array> {
    const files = Object.fromEntries(Object.entries(job.inputs).map(([name, data]) => [name, contentBytes(data)]));
    const { bytes, messages } = await this.#runner({ args: job.args, files, output: job.output }, job.signal);
    if (bytes === undefined) throw new ToolError(`The WebAssembly build of Clang could not ${job.action}`, messages);
    return bytes;
  }
}

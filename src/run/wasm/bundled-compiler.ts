// The WebAssembly build of Clang and LLD, from the optional package @yowasp/clang. This file runs in a browser too.
import type { Tree } from "@yowasp/clang";
import { concatBytes, decodeText } from "../../support/text.ts";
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

let loading: Promise<typeof import("@yowasp/clang")> | undefined;

async function load() {
  const tools = await import("@yowasp/clang").catch((error: Error) => {
    throw new ToolError(NO_BUNDLED_CLANG, error.message);
  });
  // Left to itself, the package prints its progress to standard output.
  await tools.runLLVM(null, {}, { fetchProgress() {} });
  return tools;
}

function toTree(files: BundledRequest["files"]): Tree {
  const root: Tree = {};
  for (const [path, bytes] of Object.entries(files)) {
    const names = path.split("/").filter((name) => name !== "");
    let folder = root;
    for (const name of names.slice(0, -1)) {
      folder[name] ??= {};
      folder = folder[name] as Tree;
    }
    folder[names[names.length - 1]] = bytes;
  }
  return root;
}

/** Serves a request in this thread, which it blocks while the tool runs. */
export const runInThisThread: BundledRunner = async (request, signal) => {
  loading ??= load().catch((error) => {
    loading = undefined;
    throw error;
  });
  const tools = await loading;
  signal?.throwIfAborted();
  const said: Uint8Array[] = [];
  const collect = (bytes: Uint8Array | null) => bytes && said.push(bytes.slice());
  try {
    const options = { stdout: collect, stderr: collect, decodeASCII: false };
    const files = await tools.commands.clang([...request.args, "-o", request.output], toTree(request.files), options);
    const bytes = files?.[request.output];
    return { bytes: bytes instanceof Uint8Array ? bytes : undefined, messages: decodeText(concatBytes(said)) };
  } catch (error) {
    return { messages: decodeText(concatBytes(said)) + (error instanceof tools.Exit ? "" : String(error)) };
  }
};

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

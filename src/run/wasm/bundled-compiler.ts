// The WebAssembly build of Clang and LLD, from the optional package @yowasp/clang. This file runs in a browser too.
import type { Tree } from "@yowasp/clang";
import { concatBytes, decodeText } from "../../support/text.ts";
import type { Compiler, Content, Job } from "../compiler.ts";
import { ToolError } from "../errors.ts";

export const BUNDLED_LLVM = 22;
export const NO_BUNDLED_CLANG =
  "The WebAssembly build of Clang is not installed. Install it with npm install @yowasp/clang@22.0.0-git20695-13.";

/** One run of a tool in the package, as plain data that can cross to another process. */
export interface BundledRequest {
  readonly tool: "clang" | "objcopy";
  readonly args: readonly string[];
  readonly files: Readonly<Record<string, Uint8Array>>;
  /** The file to give back. Without it, standard output is given. */
  readonly output?: string;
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
  await tools.runLLVM(undefined, {}, { fetchProgress() {} });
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
  const stdout: Uint8Array[] = [];
  const stderr: Uint8Array[] = [];
  const into = (chunks: Uint8Array[]) => (bytes: Uint8Array | null) => bytes && chunks.push(bytes.slice());
  try {
    const options = { stdout: into(stdout), stderr: into(stderr), decodeASCII: false };
    const files = await tools.commands[request.tool]([...request.args], toTree(request.files), options);
    const bytes = request.output === undefined ? concatBytes(stdout) : files?.[request.output];
    return { bytes: bytes instanceof Uint8Array ? bytes : undefined, messages: decodeText(concatBytes(stderr)) };
  } catch (error) {
    const crash = error instanceof tools.Exit ? "" : String(error);
    return { messages: decodeText(concatBytes(stderr)) + crash };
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

  invoke(job: Job): Promise<Uint8Array> {
    const files = Object.fromEntries(Object.entries(job.inputs).map(([name, data]) => [name, contentBytes(data)]));
    const args = [...job.args, "-o", job.output];
    return this.#run({ tool: "clang", args, files, output: job.output }, job.action, job.signal);
  }

  /** wasi-libc as a shared library. */
  sharedLibc(signal?: AbortSignal): Promise<Uint8Array> {
    const args = ["--strip-debug", "/usr/lib/wasm32-wasip1/libc.so", "-"];
    return this.#run({ tool: "objcopy", args, files: {} }, "read its C library", signal);
  }

  async #run(request: BundledRequest, action: string, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const { bytes, messages } = await this.#runner(request, signal);
    if (bytes === undefined) throw new ToolError(`The WebAssembly build of Clang could not ${action}`, messages);
    return bytes;
  }
}

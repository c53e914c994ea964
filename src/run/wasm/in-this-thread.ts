// Runs the tools of @yowasp/clang. The caller imports the package, so that bundlers for Node never see it.
import type { Tree } from "@yowasp/clang";
import { concatBytes, decodeText } from "../../support/text.ts";
import { ToolError } from "../errors.ts";
import { type BundledReply, type BundledRequest, type BundledRunner, NO_BUNDLED_CLANG } from "./bundled-compiler.ts";

type Tools = typeof import("@yowasp/clang");

async function load(importTools: () => Promise<Tools>): Promise<Tools> {
  const tools = await importTools().catch((error: Error) => {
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

async function serve(tools: Tools, request: BundledRequest): Promise<BundledReply> {
  const said: Uint8Array[] = [];
  const collect = (bytes: Uint8Array | null) => bytes && said.push(bytes.slice());
  try {
    const options = { stdout: collect, stderr: collect, decodeASCII: false };
    const files = await tools.commands[request.tool]([...request.args], toTree(request.files), options);
    const bytes = files?.[request.output];
    return { bytes: bytes instanceof Uint8Array ? bytes : undefined, messages: decodeText(concatBytes(said)) };
  } catch (error) {
    return { messages: decodeText(concatBytes(said)) + (error instanceof tools.Exit ? "" : String(error)) };
  }
}

/** Serves requests in this thread, which it blocks while the tool runs. */
export function inThisThread(importTools: () => Promise<Tools>): BundledRunner {
  let loading: Promise<Tools> | undefined;
  return async (request, signal) => {
    loading ??= load(importTools).catch((error) => {
      loading = undefined;
      throw error;
    });
    const tools = await loading;
    signal?.throwIfAborted();
    return serve(tools, request);
  };
}

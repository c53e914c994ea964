// Serves requests for the WebAssembly build of Clang until the parent goes.
import { type BundledRequest, runInThisThread } from "../wasm/bundled-compiler.ts";

process.on("message", async (request: BundledRequest) => {
  const reply = await runInThisThread(request).catch((error: Error) => ({ messages: error.message }));
  if (process.connected) process.send?.(reply, undefined, undefined, () => {});
});
process.on("disconnect", () => process.exit());

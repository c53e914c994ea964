// Serves requests for the WebAssembly build of Clang until the parent goes.
import { pathToFileURL } from "node:url";
import type { BundledRequest } from "../wasm/bundled-compiler.ts";
import { inThisThread } from "../wasm/in-this-thread.ts";

const [packagePath] = process.argv.slice(2);
const serve = inThisThread(() => import(pathToFileURL(packagePath).href));

process.on("message", async (request: BundledRequest) => {
  const reply = await serve(request).catch((error: Error) => ({ messages: error.message }));
  if (process.connected) process.send?.(reply, undefined, undefined, () => {});
});
process.on("disconnect", () => process.exit());

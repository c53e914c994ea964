import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ECHO } from "../../run/programs.ts";
import { scratchFolder } from "../../support/tools.ts";

const IMPORTS = {
  irsmith: "/dist/index.js",
  "irsmith/run": "/dist/run-browser.js",
  "@yowasp/clang": "/node_modules/@yowasp/clang/gen/bundle.js",
};
const SWAP = `
  define void @swap(ptr sret({ i32, i32 }) %out, ptr byval({ i32, i32 }) %in) {
    %pair = load i64, ptr %in, align 4
    %swapped = call i64 @llvm.fshl.i64(i64 %pair, i64 %pair, i64 32)
    store i64 %swapped, ptr %out, align 4
    ret void
  }`;
const PAGE = `<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>
  <script type="module">
    let report;
    try {
      const { parseModule } = await import("irsmith");
      const { jit, run } = await import("irsmith/run");
      const { status, stdout } = await run(parseModule(${JSON.stringify(ECHO)}), { args: ["a"], stdin: "b", capture: true });
      const declarations = "struct pair { int a, b; } swap(struct pair);";
      const compiled = await jit(parseModule(${JSON.stringify(SWAP)}), { declarations });
      report = { status, stdout, swapped: compiled.functions.swap({ a: 1, b: 2 }) };
    } catch (error) {
      report = error.stack;
    }
    fetch("/report?" + encodeURIComponent(JSON.stringify(report)));
  </script>`;
const MEDIA_TYPES = { ".js": "text/javascript", ".wasm": "application/wasm", "": "text/html" };

test("run and jit work in Chromium", async () => {
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, "http://127.0.0.1");
    if (pathname === "/report") server.emit("report", JSON.parse(decodeURIComponent(search.slice(1))));
    response.setHeader("content-type", MEDIA_TYPES[extname(pathname)] ?? "application/octet-stream");
    response.end(pathname === "/" ? PAGE : await readFile(`.${pathname}`).catch(() => ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"];
  const offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const args = [...flags, offline, `--user-data-dir=${scratchFolder()}`, `http://127.0.0.1:${server.address().port}/`];
  const browser = spawn("chromium", args, { stdio: "ignore", detached: true });
  onTestFinished(async () => {
    // The whole group, since children that outlive the browser write to its folder while that is being removed.
    process.kill(-browser.pid, "SIGKILL");
    await once(browser, "exit");
    server.close();
  });
  await once(browser, "spawn");
  expect(await once(server, "report")).toEqual([{ status: 2, stdout: "a\nb", swapped: { a: 2, b: 1 } }]);
});

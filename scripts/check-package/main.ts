// `npm run check:package`: installs the package as users do, and tries it with no LLVM and on each host.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync, transformSync } from "esbuild";
import { check, type Place } from "./command.ts";
import { checkHosts, HOST_PACKAGES } from "./hosts.ts";

const work = mkdtempSync(join(tmpdir(), "irsmith-package-"));
const NO_LLVM = { ...process.env, IRSMITH_CLANG: "none", IRSMITH_LIBLLVM: "none" };
const MAIN_JOB = transformSync(readFileSync("examples/call-c.ts", "utf8"), { loader: "ts" }).code;

/** Installs into an empty folder, and gives the options that run a command there. */
function install(name: string, ...args: string[]): Place {
  const cwd = join(work, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  writeFileSync(join(cwd, "main.js"), MAIN_JOB);
  writeFileSync(join(cwd, "seven.ll"), "define i32 @main() {\n  ret i32 7\n}\n");
  check(["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...args], {}, { cwd });
  console.log(`Installed ${name}.`);
  return { cwd, env: NO_LLVM };
}

const CLI = "node_modules/.bin/irsmith";

function checkMainJob(place: Place): void {
  check(["node", "main.js"], { output: /^div\(17, 5\) = 3, 2\n/ }, place);
  check([CLI, "run", "seven.ll"], { status: 7 }, place);
}

function checkWithoutOptional(place: Place): void {
  check([CLI, "verify", "seven.ll"], {}, place);
  check([CLI, "abi", "-", "--target", "wasm32-wasip1"], { output: /twice/ }, { ...place, input: "int twice(int);" });
  check([CLI, "run", "seven.ll"], { status: 1, output: /npm install.*@yowasp\/clang/ }, place);
  check(
    [CLI, "run", "seven.ll", "--engine", "jit"],
    { status: 1, output: /npm install.*koffi/ },
    { ...place, env: process.env },
  );
}

/** esbuild fails on an import of Node's when it bundles for a browser. */
function checkBrowserBundle(resolveDir: string): void {
  const contents = ["irsmith", "irsmith/c", "irsmith/passes"]
    .map((entry, index) => `export * as entry${index} from "${entry}";`)
    .join("");
  const [{ text }] = buildSync({
    stdin: { contents, resolveDir },
    bundle: true,
    platform: "browser",
    format: "esm",
    write: false,
  }).outputFiles;
  const global = /\b(?:process|Buffer)\.\w+[.(]/.exec(text);
  if (global !== null) throw new Error(`The core uses Node's ${global[0]}`);
}

try {
  const tarball = join(work, check(["npm", "pack", "--silent", "--pack-destination", work], {}).trim());
  check(["npx", "publint", "--strict", tarball], {});
  check(["npx", "attw", tarball, "--profile", "esm-only"], {});
  const packed = install("from-tarball", tarball, ...HOST_PACKAGES);
  checkMainJob(packed);
  checkBrowserBundle(packed.cwd);
  checkHosts({ ...packed, env: process.env });
  checkWithoutOptional(install("without-optional", "--omit=optional", tarball));
  checkMainJob(install("from-git", `git+${pathToFileURL(process.cwd())}`));
  console.log("The package works.");
} finally {
  rmSync(work, { recursive: true, force: true });
}

// Links and runs Windows programs on Linux, with no Microsoft SDK.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed } from "./installed.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool, tryTool } from "./tools.ts";

const PREFIX = installed("wine");
const env = {
  ...process.env,
  WINEPREFIX: PREFIX,
  WINEDEBUG: "-all",
  WINEDLLOVERRIDES: "mscoree,mshtml=;winedbg.exe=d",
};

/** What the tests use of the DLLs that Wine provides. */
const IMPORTS = {
  "msvcrt.dll": "printf puts putchar malloc calloc free exit abort memcpy memset",
  "vcruntime140.dll": "_CxxThrowException __CxxFrameHandler3 __std_terminate",
};

/** Stands in for the static part of Microsoft's C runtime. */
const START_UP = `
@_fltused = global i32 0
@"??_7type_info@@6B@" = constant ptr null
declare i32 @main()
declare void @exit(i32)
define void @__chkstk() { ret void }
define void @start() uwtable {
  %status = call i32 @main()
  call void @exit(i32 %status)
  unreachable
}`;

/** Links objects for x86_64-pc-windows-msvc that define `main`, and gives the program's path. */
export function linkMsvc(objects: string[], folder: string): string {
  const libraries = Object.entries(IMPORTS).map(([dll, names]) => {
    const [definition, library] = [join(folder, `${dll}.def`), join(folder, `${dll}.lib`)];
    writeFileSync(definition, `LIBRARY ${dll}\nEXPORTS\n${names.replaceAll(" ", "\n")}\n`);
    tool(llvmTool("llvm-dlltool"), ["-m", "i386:x86-64", "-d", definition, "-l", library]);
    return library;
  });
  const [start, program] = [join(folder, "start.obj"), join(folder, "program.exe")];
  tool(llvmTool("llc"), ["-mtriple=x86_64-pc-windows-msvc", "-filetype=obj", "-o", start], { input: START_UP });
  const options = ["/nodefaultlib", "/entry:start", "/subsystem:console", `/out:${program}`];
  tool(llvmTool("lld-link"), [...options, start, ...objects, ...libraries]);
  return program;
}

/** Runs a Windows program. Line endings in its output become "\n". */
export function runOnWine(program: string, args: string[] = []) {
  if (!existsSync(PREFIX)) {
    mkdirSync(PREFIX, { recursive: true });
    tool("wine", ["wineboot", "-i"], { env });
  }
  const result = tryTool("wine", [program, ...args], { env });
  return { ...result, stdout: result.stdout.replaceAll("\r\n", "\n") };
}

// Preprocesses with the WebAssembly build of Clang, which sees only the files that it is handed. So we follow the
// #include lines ourselves, whatever conditions they are under, and hand over every file that they could mean.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { decodeText, encodeText } from "../../support/text.ts";
import { ToolError } from "../errors.ts";
import { bundledCompiler } from "../wasm/compiler-process.ts";
import { readText } from "./diagnostics.ts";
import { libraryFolders } from "./libraries.ts";
import { type Request, TEXT_INPUT, textInput } from "./request.ts";
import { listingFlags, withRestoredMacros } from "./restored-macros.ts";

/** The folder in which Clang finds its copy of this machine's files. */
const MIRROR = "irsmith-host";
const MIRRORED_PATH = new RegExp(`(?:\\./|/)?${MIRROR}(?:/(?=[A-Za-z]:))?`, "g");
const INCLUDE =
  /(?:#[ \t]*(?:include(?:_next)?|import|embed)|__has_include(?:_next)?[ \t]*\()[ \t]*[<"]([^>"\n]+)[>"]/g;
const NOT_FOUND = /^(.+?):\d+:\d+: fatal error: '(.+)' file not found/m;

export async function preprocessBundled(request: Request): Promise<string> {
  const { file, text, target, signal } = request;
  const userFolders = request.includeDirs.map((folder) => resolve(folder));
  const systemFolders = request.flags.includes("-ffreestanding") ? [] : libraryFolders(target);
  const files = new Mirror([...userFolders, ...systemFolders]);
  const home = dirname(resolve(file));
  if (text === undefined) files.add(resolve(file), home);
  else files.follow(text, home);

  const args = [
    ...request.flags,
    // Its own C library is WASI's, which must not pass for another target's.
    ...(target.platform.libc === "wasi" ? [] : ["-nostdlibinc"]),
    ...userFolders.flatMap((folder) => ["-I", mirrored(folder)]),
    ...systemFolders.flatMap((folder) => ["-idirafter", mirrored(folder)]),
    ...(text === undefined ? [mirrored(resolve(file))] : ["-iquote", mirrored(home), TEXT_INPUT]),
  ];
  const restore = (paths: string) => paths.replaceAll(mirrored(resolve(file)), () => file).replace(MIRRORED_PATH, "");
  for (;;) {
    try {
      const inputs = {
        ...files.inputs,
        ...textInput({ ...request, text: text && files.withMirroredPaths(text, home) }),
      };
      const run = async (own: readonly string[]) =>
        decodeText(
          await bundledCompiler().invoke({ action: "preprocess", args: own, inputs, output: "out.i", signal }),
        );
      const output = (await run(args)).replace(/^# \d+ ".*/gm, (marker) => restoreMarker(marker, file));
      return files.popsMacros ? withRestoredMacros(output, await run(listingFlags(args))) : output;
    } catch (error) {
      if (!(error instanceof ToolError) || error.output === "") throw error;
      // A macro can name a header, and then only Clang knows which.
      const said = restore(error.output);
      const missing = NOT_FOUND.exec(said);
      if (!missing || !files.add(missing[2], dirname(resolve(missing[1])))) {
        throw new ToolError("The WebAssembly build of Clang could not preprocess", said);
      }
    }
  }
}

function mirrored(path: string): string {
  return `${MIRROR}/${path.replaceAll("\\", "/").replace(/^\//, "")}`;
}

function restoreMarker(marker: string, file: string): string {
  const written = `"${file.replace(/["\\]/g, "\\$&")}"`;
  return marker.replace(`"${mirrored(resolve(file))}"`, () => written).replace(MIRRORED_PATH, "");
}

/** The files that Clang may need, by their paths in its file system. */
class Mirror {
  readonly inputs: Record<string, Uint8Array> = {};
  /** Whether any text so far has a `#pragma pop_macro`. */
  popsMacros = false;
  private readonly seen = new Set<string>();
  private readonly folders: readonly string[];

  constructor(folders: readonly string[]) {
    this.folders = folders;
  }

  /** Adds what the #include lines of `text`, a file in `home`, could mean. */
  follow(text: string, home: string): void {
    this.popsMacros ||= text.includes("pop_macro");
    for (const [, name] of text.matchAll(INCLUDE)) this.add(name, home);
  }

  /** Adds every file that `name` could mean, and says whether any was new. */
  add(name: string, home: string): boolean {
    const before = Object.keys(this.inputs).length;
    const pending = [{ name, home }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const wanted = next.name;
      for (const path of isAbsolute(wanted) ? [wanted] : [next.home, ...this.folders].map((at) => join(at, wanted))) {
        const text = this.seen.has(path) ? undefined : readText(path);
        this.seen.add(path);
        if (text === undefined) continue;
        this.popsMacros ||= text.includes("pop_macro");
        this.inputs[mirrored(path)] = encodeText(this.withMirroredPaths(text, dirname(path)));
        for (const [, inner] of text.matchAll(INCLUDE)) pending.push({ name: inner, home: dirname(path) });
      }
    }
    return Object.keys(this.inputs).length > before;
  }

  /** Clang's file system has no "..", so such an #include, like one of an absolute path, has to name the copy. */
  withMirroredPaths(text: string, home: string): string {
    return text.replace(INCLUDE, (directive, name: string) => {
      if (!isAbsolute(name) && !name.includes("..")) return directive;
      const path = [home, ...this.folders].map((folder) => resolve(folder, name)).find(existsSync);
      return path === undefined ? directive : directive.replace(name, () => `/${mirrored(path)}`);
    });
  }
}

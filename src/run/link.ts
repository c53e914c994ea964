// How the user's files are named to Clang: by path, or as inputs for the WebAssembly build, which sees no files.
import type { Target } from "../target/target.ts";
import { baseName } from "./build/file-kinds.ts";
import { type Compiler, type Content, isLibraryPath } from "./compiler.ts";
import type { Host } from "./host.ts";

interface Arguments {
  readonly args: string[];
  readonly inputs: Record<string, Content>;
}

/** Passes arguments to the linker whole. `-Wl,` would split them at each comma. */
export function toLinker(...args: string[]): string[] {
  return args.flatMap((arg) => ["-Xlinker", arg]);
}

/** The arguments and files that link these libraries, each a name as for `-l` or a path. */
export function libraryArguments(
  host: Host,
  compiler: Compiler,
  libraries: readonly string[],
  target?: Target,
  prefix = "library",
): Arguments {
  const { args, inputs }: Arguments = { args: [], inputs: {} };
  for (const [index, library] of libraries.entries()) {
    if (!isLibraryPath(library)) {
      args.push(`-l${library}`);
    } else if (compiler.installation === undefined) {
      const name = `${prefix}-${index}-${baseName(library)}`;
      inputs[name] = host.locate(library).read();
      args.push(name);
    } else {
      const { path, folder } = host.locate(library);
      // Microsoft's linker takes a DLL's import library, and not the DLL.
      args.push(target?.platform.toolchain === "msvc" ? path.replace(/\.dll$/i, ".lib") : path);
      if (/\.(dylib|so[.\d]*)$/.test(path)) args.push(...toLinker("-rpath", folder));
    }
  }
  return { args, inputs };
}

/** The arguments and files that compile a source file. `stem` is a name for it that has its extension. */
export function sourceArguments(host: Host, compiler: Compiler, file: string, stem: string): Arguments {
  const source = host.locate(file);
  if (compiler.installation === undefined) return { args: [stem], inputs: { [stem]: source.read() } };
  const extension = file.slice(file.lastIndexOf(".") + 1);
  if (!baseName(file).startsWith("@")) return { args: [source.path], inputs: {} };
  // Clang hands the bare name on to itself, and then reads it as a file of options. So the main file is an empty one.
  if (/^(s|asm)$/.test(extension)) return { args: [stem], inputs: { [stem]: source.read() } };
  return { args: ["-include", source.path, stem], inputs: { [stem]: "" } };
}

// Clang's arguments for linking.
import { type Compiler, type Content, isLibraryPath } from "./compiler.ts";
import type { Host, Toolchain } from "./host.ts";
import { isApple, isWasm, isWindows } from "./triples.ts";
import { BundledCompiler } from "./wasm/bundled-compiler.ts";
import { LIBC_FLAGS, STACK_FLAGS } from "./wasm/flags.ts";

/** Passes an argument to the linker whole. `-Wl,` would split it at each comma. */
const toLinker = (...args: string[]) => args.flatMap((arg) => ["-Xlinker", arg]);

/** The arguments and files that link these libraries, each a name as for `-l` or a path. */
export function libraryArguments(host: Host, compiler: Compiler, libraries: readonly string[]) {
  const args: string[] = [];
  const inputs: Record<string, Content> = {};
  for (const [index, library] of libraries.entries()) {
    if (!isLibraryPath(library)) {
      args.push(`-l${library}`);
    } else if (compiler instanceof BundledCompiler) {
      const name = `library-${index}-${library.replace(/.*[\\/]/, "")}`;
      inputs[name] = host.locate(library).read();
      args.push(name);
    } else {
      const { path, folder } = host.locate(library);
      args.push(path, ...(/\.(dylib|so[.\d]*)$/.test(path) ? toLinker("-rpath", folder) : []));
    }
  }
  return { args, inputs };
}

function wasmFlags(isShared: boolean): string[] {
  // The linker only warns of a call with the wrong signature, which then traps.
  const common = [...STACK_FLAGS, ...LIBC_FLAGS, "-Wl,--fatal-warnings"];
  return isShared ? [...common, "-mexec-model=reactor", "-Wl,--export-dynamic,--import-undefined"] : common;
}

/** The flags that follow the objects and libraries. `sharedName` is the file's name if it is to be a library. */
export function linkFlags({ triple, isNative }: Toolchain, sharedName: string | undefined): string[] {
  if (isWasm(triple)) return wasmFlags(sharedName !== undefined);
  const flags = sharedName === undefined ? [] : ["-shared"];
  if (isApple(triple) || isWindows(triple)) {
    if (!isNative) flags.push("-fuse-ld=lld");
    if (isApple(triple) && sharedName !== undefined) flags.push(...toLinker("-install_name", `@rpath/${sharedName}`));
    return flags;
  }
  if (sharedName !== undefined) flags.push(...toLinker("-soname", sharedName));
  // `frem` and the maths intrinsics become calls that the module never named.
  return triple.includes("-linux") ? [...flags, "-lm"] : flags;
}

// Makes a build use its target's C library and no other, and says so when that is missing.
import type { Platform } from "../../target/platforms.ts";
import { targetFlags } from "../compile-flags.ts";
import type { OtherLibrary } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import type { Plan } from "./plan.ts";

/** The libraries whose files have the same names, so that one can be taken for another. */
const ALIKE: readonly Platform["libc"][] = ["glibc", "musl", "bionic", "freebsd"];
/** Clang's arguments with which the user chooses the library. */
const CHOOSES_LIBRARY = /^(--sysroot|-isysroot|-B|--config|--gcc-|-nostd|-nodefaultlibs)/;
/** How linkers report a missing start-up object or C library. */
const NOT_FOUND = [
  /cannot (open|find) \w*crt(1|begin)\w*\.o/,
  /(library not found for|unable to find library) -l(System|mingw32)$/m,
  /could not open '(libcmt|msvcrt)\.lib'/,
];

/** Where the target's library is, if Clang would not find it by itself. */
export function otherLibraryOf(plan: Plan): OtherLibrary | undefined {
  const { toolchain, target, chosenTarget, sysroot, compileArgs = [], linkArgs = [] } = plan;
  const { libc } = target.platform;
  if (!ALIKE.includes(libc) || libc === toolchain.hostTarget?.platform.libc) return undefined;
  if (sysroot !== undefined || [...compileArgs, ...linkArgs].some((arg) => CHOOSES_LIBRARY.test(arg))) return undefined;
  return toolchain.compiler.installation?.otherLibrary(targetFlags(toolchain, undefined, chosenTarget), target);
}

export function headerFlags({ otherLibrary }: Plan): string[] {
  return otherLibrary ? ["-nostdlibinc", ...otherLibrary.headers.flatMap((folder) => ["-idirafter", folder])] : [];
}

function missingLibrary({ target }: Plan, cause = ""): string {
  return (
    `No C library for ${target} was found${cause}. ` +
    'Install one, name its folder with the option "sysroot", or link none with "freestanding"'
  );
}

/** Refuses a link that would get another target's library. */
export function checkLibrary(plan: Plan): void {
  const { mistaken, objects } = plan.otherLibrary ?? {};
  if (mistaken === undefined || objects !== undefined) return;
  throw new ToolError(`${missingLibrary(plan, `, and the one in ${mistaken} is of another kind`)}.`);
}

export function libraryFlags({ otherLibrary, target }: Plan, needsCxxRuntime: boolean): string[] {
  const folder = otherLibrary?.objects;
  if (folder === undefined) return [];
  if (needsCxxRuntime) {
    throw new ToolError(
      `C++ and code that unwinds need a C++ runtime, and the library for ${target} in ${folder} has none. ` +
        'Give a "sysroot" that has one. A cleanup from b.defer needs none with { on: "exit" }.',
    );
  }
  // The sysroot hides this machine's libraries. GCC's helpers are still needed, but its shared ones depend on its libc.
  return [`--sysroot=${folder}`, `-B${folder}`, `-L${folder}`, "--gcc-toolchain=/usr", "-static-libgcc"];
}

/** The error of a failed build, with its cause if that is a missing C library. */
export function explainMissingLibrary(plan: Plan, error: unknown): unknown {
  if (!(error instanceof ToolError) || plan.freestanding) return error;
  const isMissing = NOT_FOUND.some((pattern) => pattern.test(error.output));
  return isMissing ? new ToolError(`${missingLibrary(plan)}. The linker said`, error.output) : error;
}

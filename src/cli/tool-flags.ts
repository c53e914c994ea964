import type { ToolOptions } from "../run/build/options.ts";

/** The flags that `run` and `build` share. One that can be repeated is named in the singular. */
export interface ToolFlags extends Pick<ToolOptions, "level" | "sanitize"> {
  readonly library?: string[];
  readonly libraryDir?: string[];
  readonly framework?: string[];
  readonly compileArg?: string[];
  readonly linkArg?: string[];
}

export function toolOptions(flags: ToolFlags): ToolOptions {
  return {
    level: flags.level,
    sanitize: flags.sanitize,
    libraries: flags.library,
    libraryDirs: flags.libraryDir,
    frameworks: flags.framework,
    compileArgs: flags.compileArg,
    linkArgs: flags.linkArg,
  };
}

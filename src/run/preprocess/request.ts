// One run of the preprocessor, whichever Clang does it.
import { encodeText } from "../../support/text.ts";
import { getTarget, type Target } from "../../target/target.ts";

export interface Request {
  readonly target: Target;
  /** Every argument but the paths. */
  readonly flags: readonly string[];
  readonly includeDirs: readonly string[];
  /** The file to read or, if there is `text`, the name to give it. */
  readonly file: string;
  readonly text: string | undefined;
  readonly signal: AbortSignal | undefined;
}

/** The file in which text is handed to Clang. */
export const TEXT_INPUT = "irsmith-input.h";

/** The request's text, if it has any, as a job's inputs. */
export function textInput({ file, text }: Request): Record<string, Uint8Array> {
  if (text === undefined) return {};
  const escaped = [...encodeText(file)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return { [TEXT_INPUT]: encodeText(`# 1 "${escaped}"\n${text}`) };
}

/** The flags that give Clang a target's predefined macros. */
export function targetFlags(target: Target): string[] {
  const { family, cpu, features, floatAbi } = target;
  const plain = getTarget(target.name);
  // Clang finds Debian's headers for these only under the short spelling of the triple.
  const isShort = (family === "arm" || family === "wasm") && target.osVersion.length === 0;
  const flags = [`--target=${isShort ? plain.name : target.triple}`];
  if (cpu !== undefined && cpu !== plain.cpu) flags.push("-Xclang", "-target-cpu", "-Xclang", cpu);
  for (const feature of features) {
    if (!plain.features.includes(feature)) flags.push("-Xclang", "-target-feature", "-Xclang", feature);
  }
  return floatAbi === plain.floatAbi ? flags : [...flags, ...target.floatAbiFlags];
}

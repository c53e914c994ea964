// Starting Clang takes as long as a small link, and all that Clang does there is to work out the linker's command. So
// it is asked for that once, with marks in place of the files, and later builds start the linker themselves.
import { existsSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import type { Step } from "../compiler.ts";
import { toLinker } from "../link.ts";

/** A program and its arguments. */
export type Command = readonly [program: string, ...args: string[]];

/** A link with marks in place of what differs from build to build. */
export interface MarkedLink {
  /** Clang's arguments. */
  readonly args: readonly string[];
  /** The arguments that each mark stands for. */
  readonly marks: ReadonlyMap<string, readonly string[]>;
}

const OUTPUT_MARK = "irsmith-output";
const inputMark = (index: number): string => `irsmith-inputs-${index}`;
/** Clang hands a library on as it is, apart from this one, which it takes to mean its own choice of C++ library. */
const PLAIN_LIBRARY = /^-l(?!stdc\+\+$)./;
/** Clang puts each word in double quotes, with a backslash before `"`, `\` and `$` (`llvm::sys::printArg`). */
const QUOTED_WORD = / "((?:[^"\\]|\\.)*)"/g;
const START_UP_FILE = /crt[^/]*\.o$|libclang_rt.*\.a$/;

/** The arguments of a link that has only objects and libraries. */
export const BARE_LINK: readonly string[] = [...toLinker(inputMark(0)), "-o", OUTPUT_MARK];

/** Gives a mark to each run of our objects and of libraries, so that the order of the linker's inputs is kept. */
export function markLink(link: Pick<Step, "args" | "needs" | "output">, pathOf: (name: string) => string): MarkedLink {
  const objects = new Set(link.needs);
  const args: string[] = [];
  const marks = new Map<string, string[]>();
  let run: string[] | undefined;
  for (const arg of link.args) {
    if (!objects.has(arg) && !PLAIN_LIBRARY.test(arg)) {
      args.push(arg);
      run = undefined;
      continue;
    }
    if (run === undefined) {
      run = [];
      args.push(...toLinker(inputMark(marks.size)));
      marks.set(inputMark(marks.size), run);
    }
    run.push(objects.has(arg) ? pathOf(arg) : arg);
  }
  return { args: [...args, "-o", OUTPUT_MARK], marks: marks.set(OUTPUT_MARK, [pathOf(link.output)]) };
}

/** The linker's command with its marks filled in, if each of them is there once and as a word of its own. */
export function fillMarks([linker, ...args]: Command, { marks }: MarkedLink): Command | undefined {
  const isWhole = (mark: string) => args.includes(mark) && args.filter((arg) => arg.includes(mark)).length === 1;
  return [...marks.keys()].every(isWhole) ? [linker, ...args.flatMap((arg) => marks.get(arg) ?? [arg])] : undefined;
}

/** The command in what `clang -###` printed, if running it is all that Clang would do. */
export function soleCommandIn(text: string): Command | undefined {
  const [line, another] = text.split(/\r?\n/).filter((each) => each.startsWith(' "'));
  if (line === undefined || another !== undefined || /\b(warning|error): /.test(text)) return undefined;
  // Something is left over if a word has a newline in it.
  if (line.replace(QUOTED_WORD, "") !== "") return undefined;
  const [program, ...args] = Array.from(line.matchAll(QUOTED_WORD), ([, word]) => word.replace(/\\(.)/g, "$1"));
  return [program, ...args];
}

/**
 * The files that a command rests on, if it shows that Clang found the linker and the C library's start-up objects. Clang
 * names by a bare name whatever it did not find.
 */
export function filesOfLink([linker, ...args]: Command): string[] | undefined {
  const startUp = args.filter((arg) => START_UP_FILE.test(arg));
  const files = [linker, ...startUp];
  if (startUp.length === 0 || !files.every((file) => isAbsolute(file) && existsSync(file))) return undefined;
  // Clang takes crtbegin.o from the newest GCC, and each version of that has a folder of its own.
  return [...files, ...startUp.filter((file) => file.includes("crtbegin")).map((file) => dirname(dirname(file)))];
}

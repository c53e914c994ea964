// Finds a use of each macro that Clang takes as an expression. Nothing says what a macro's arguments are, so several
// kinds are tried, and the first list that Clang compiles is the one that irsmith has to compile too.

import { spawnSync } from "node:child_process";
import { llvmTool } from "../../test/support/llvm-tools.ts";
import type { Library } from "./libraries.ts";

/** A variable of some type, the name of a type, a string or a number. */
export type Argument =
  { readonly kind: "variable" | "type"; readonly type: string } | { readonly kind: "string" | "number" };

export interface Use {
  readonly name: string;
  /** Absent for an object-like macro. */
  readonly args: readonly Argument[] | undefined;
}

const variable = (type: string): Argument => ({ kind: "variable", type });
const [INT, POINTER] = [variable("int"), variable("void *")];
const [TYPE, STRING, NUMBER]: Argument[] = [{ kind: "type", type: "int" }, { kind: "string" }, { kind: "number" }];

/** The lists to try for `count` arguments: the first and the last may differ from those between. */
export function argumentLists(library: Library, count: number): Argument[][] {
  const own = library.types.map(variable);
  const lists = new Map<string, Argument[]>();
  for (const middle of [INT, POINTER, NUMBER]) {
    for (const first of [INT, ...own, POINTER, TYPE, STRING, NUMBER]) {
      for (const last of new Set([middle, first, INT, POINTER, TYPE, STRING])) {
        const list = Array.from({ length: count }, (_, at) => (at === 0 ? first : at === count - 1 ? last : middle));
        lists.set(JSON.stringify(list), list);
      }
    }
  }
  return [...lists.values()];
}

export function spellUse({ name, args }: Use): string {
  const spell = (arg: Argument, at: number) => {
    if (arg.kind === "variable") return `a${at}`;
    return arg.kind === "type" ? arg.type : arg.kind === "string" ? '"some text!"' : "1";
  };
  return args ? `${name}(${args.map(spell).join(", ")})` : name;
}

/** The uses that Clang compiles with no error. Each gets a function on a line of its own. */
export function acceptedByClang(library: Library, uses: readonly Use[]): Use[] {
  const lines = uses.map((use, index) => {
    const params = (use.args ?? []).flatMap((arg, at) => (arg.kind === "variable" ? [`${arg.type} a${at}`] : []));
    return `void use${index}(${params.join(", ") || "void"}) { (void)(${spellUse(use)}); }`;
  });
  const input = `${library.text}#line 1 "use"\n${lines.join("\n")}\n`;
  const flags = [
    "-fsyntax-only",
    "-std=gnu17",
    "-ferror-limit=0",
    "-fno-caret-diagnostics",
    "-fno-spell-checking",
    "-fmacro-backtrace-limit=1",
    "-w",
  ];
  const args = [
    `--target=${library.target}`,
    ...library.includeDirs.map((folder) => `-I${folder}`),
    ...flags,
    "-xc",
    "-",
  ];
  const { stderr, error, signal } = spawnSync(llvmTool("clang"), args, {
    input,
    encoding: "utf8",
    maxBuffer: 1 << 30,
    timeout: 600_000,
  });
  if (error || signal) throw error ?? new Error(`clang-22 ended with ${signal}`);
  const failed = new Set(stderr.match(/(?<=^use:)\d+(?=:\d+: error)/gm)?.map((line) => Number(line) - 1));
  return uses.filter((_, index) => !failed.has(index));
}

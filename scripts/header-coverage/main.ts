// Measures how many of a library's inline functions and macros irsmith can use.
// Usage: npm run headers -- [--failures] [LIBRARY]...
import { parseArgs } from "node:util";
import { type Builder, IrsmithError, Module, verify } from "irsmith";
import { type CHeader, type CLibrary, importC, parseC } from "irsmith/c";
import { preprocess } from "irsmith/run";
import { LIBRARIES, type Library } from "./libraries.ts";
import { type Argument, acceptedByClang, argumentLists, spellUse, type Use } from "./uses.ts";

const GOAL = 0.99;
/** Which of a macro's lists of arguments each run of Clang tries. */
const ROUNDS = [
  [0, 1],
  [1, 8],
  [8, Number.POSITIVE_INFINITY],
];
const MARKER_OR_MACRO = /^# \d+ "(.*)"|^#(define|undef) (\w+)(?:\(([^)]*)\))?(.*)/gm;

/** The library's macros, each with its number of parameters if it is function-like. */
function macrosOf(library: Library, text: string): Map<string, number | undefined> {
  const macros = new Map<string, number | undefined>();
  let isOwn = false;
  for (const [, file, directive, name, params, body] of text.matchAll(MARKER_OR_MACRO)) {
    if (file !== undefined) isOwn = library.files.test(file) || file === "<pop_macro>";
    else if (directive === "undef") macros.delete(name);
    else if (isOwn && body.trim() !== "")
      macros.set(name, params === undefined ? undefined : params.split(",").filter(Boolean).length);
  }
  return macros;
}

/**
 * A macro that leaves a bracket open is no expression, and would make Clang misread the lines that follow it. Nor is
 * one with C++'s `::` outside an `asm` or an attribute, on which Clang 22 hangs.
 */
function withoutUnbalanced(text: string, uses: readonly Use[]): Use[] {
  const bodies = new Map([...text.matchAll(/^#define (\w+)(.*)/gm)].map(([, name, body]) => [name, body]));
  const known = new Map<string, boolean>();
  const isBalanced = (name: string): boolean => {
    const code = bodies.get(name)?.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, "");
    if (code === undefined || known.has(name)) return known.get(name) ?? true;
    known.set(name, true);
    const count = (bracket: string) => code.split(bracket).length;
    const isOwnBalanced = count("(") === count(")") && count("{") === count("}") && !/^[^{]*\}/.test(code);
    const isCpp = code.includes("::") && !/asm|\[\[/.test(code);
    known.set(name, isOwnBalanced && !isCpp && (code.match(/\w+/g) ?? []).every(isBalanced));
    return known.get(name) === true;
  };
  return uses.filter(({ name }) => isBalanced(name));
}

/** One use of each macro that Clang takes as an expression. */
function expressionUses(library: Library, text: string): Use[] {
  const plain = [...macrosOf(library, text)].map(([name, count]) => ({ name, count }));
  const found = new Map<string, Use>();
  // Most macros take one of the first lists, and Clang is slow to report errors.
  for (const [start, end] of ROUNDS) {
    const candidates = plain.flatMap(({ name, count }): Use[] => {
      const lists = count === undefined ? [undefined] : argumentLists(library, count);
      return found.has(name) ? [] : lists.slice(start, end).map((args) => ({ name, args }));
    });
    for (const use of acceptedByClang(library, withoutUnbalanced(text, candidates))) {
      if (!found.has(use.name)) found.set(use.name, use);
    }
  }
  return [...found.values()];
}

/** Clang reports some errors only once in a file, such as the call of an undeclared function, so it is asked again. */
function confirmedByClang(library: Library, uses: readonly Use[]): readonly Use[] {
  const accepted = uses.length === 0 ? uses : acceptedByClang(library, uses);
  return accepted.length === uses.length ? uses : confirmedByClang(library, accepted);
}

function emitUse(b: Builder, lib: CLibrary, { name, args }: Use): void {
  const toInput = (arg: Argument) => {
    if (arg.kind === "variable") return lib.alloca(b, arg.type);
    return arg.kind === "type" ? lib.type(arg.type) : arg.kind === "string" ? "some text!" : 1;
  };
  if (args) {
    lib.call(b, name, args.map(toInput));
    return;
  }
  try {
    lib.variable(b, name);
  } catch (error) {
    // A macro that has no value is called.
    if (!String(error).includes("has no value")) throw error;
    lib.call(b, name);
  }
}

/** Why `emit` does not give a valid module, if it does not. */
function failureOf(header: CHeader, emit: (b: Builder, lib: CLibrary) => unknown): string | undefined {
  const lib = importC(new Module("use", { target: header.target }), header);
  try {
    lib.module.define("use", {}, (b) => emit(b, lib));
  } catch (error) {
    if (error instanceof IrsmithError) return error.message.split("\n")[0];
    throw error;
  }
  return verify(lib.module).find(({ severity }) => severity === "error")?.message;
}

async function measure(library: Library) {
  const { target, includeDirs } = library;
  const text = await preprocess(library.text, { target, includeDirs });
  const inline = [...parseC(text, { target }).functions.values()].filter(
    ({ hasBody, position }) => hasBody && library.files.test(position.file),
  );
  // The functions are taken as `(name)(...)` would take them in C, past any macro of the same name.
  const bare = parseC(`${text}\n${inline.map(({ name }) => `#undef ${name}\n`).join("")}`, { target });
  const functionFailures = inline.flatMap(({ name }) => {
    const failure = failureOf(bare, (_, lib) => lib.function(name));
    return failure ? [`${name}: ${failure}`] : [];
  });

  const header = parseC(text, { target });
  const uses = expressionUses(library, text);
  const failed = uses.flatMap((use) => {
    const failure = failureOf(header, (b, lib) => emitUse(b, lib, use));
    return failure ? [{ use, failure }] : [];
  });
  const suspects = failed.map(({ use }) => use);
  const valid = new Set(confirmedByClang(library, suspects));
  const confirmed = failed.filter(({ use }) => valid.has(use));
  const macroFailures = confirmed.map(({ use, failure }) => `${spellUse(use)}: ${failure}`);
  return {
    functions: { total: inline.length, failures: functionFailures },
    macros: { total: uses.length - (failed.length - confirmed.length), failures: macroFailures },
  };
}

const { values, positionals } = parseArgs({ options: { failures: { type: "boolean" } }, allowPositionals: true });
const unknown = positionals.find((name) => !LIBRARIES.some((library) => library.name === name));
if (unknown)
  throw new Error(`There is no library ${unknown}. There are: ${LIBRARIES.map(({ name }) => name).join(", ")}.`);

console.log("| Library | Inline functions | Macros that are expressions |\n|---|---|---|");
for (const library of LIBRARIES.filter(({ name }) => positionals.length === 0 || positionals.includes(name))) {
  const parts = Object.values(await measure(library));
  const cells = parts.map(({ total, failures }) => {
    const share = total === 0 ? 1 : (total - failures.length) / total;
    if (share < GOAL) process.exitCode = 1;
    return total === 0
      ? "none"
      : `${total - failures.length} of ${total} (${(Math.floor(1000 * share) / 10).toFixed(1)}%)`;
  });
  console.log(`| ${library.name} | ${cells.join(" | ")} |`);
  if (values.failures) for (const line of parts.flatMap(({ failures }) => failures)) console.log(`  ${line}`);
}

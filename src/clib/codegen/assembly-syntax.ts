// Translates GCC's notation for inline assembly ("Extended Asm" in its manual) to LLVM's ("Inline Assembler
// Expressions" in LangRef).
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import type { ProcessorFamily } from "../../target/features.ts";
import type { Target } from "../../target/target.ts";

interface Dialect {
  /** Matches the names of the registers. LLVM would ignore a clobber that it does not know. */
  readonly names?: RegExp;
  /** The letters, beside the common ones, that mean memory. */
  readonly memory?: readonly string[];
  /** The letters that each mean one register. */
  readonly registers?: Readonly<Record<string, string>>;
  /** Matches the constraints of several letters. */
  readonly long?: RegExp;
  /** LLVM's name for a register, where GCC has others. */
  readonly rename?: (name: string) => string | undefined;
  /** What every statement is taken to change. */
  readonly clobbers?: readonly string[];
  /** Whether `{a|b}` chooses between syntaxes. */
  readonly hasVariants?: boolean;
}

const ARM_ALIASES = "a1 a2 a3 a4 v1 v2 v3 v4 v5 v6 v7 v8 ip".split(" ");
const ARM_NAMES: Record<string, string> = { sb: "r9", sl: "r10", fp: "r11", r13: "sp", r14: "lr", r15: "pc" };
const AARCH64_NAMES: Record<string, string> = { x29: "fp", x30: "lr" };
const numbered = (name: string) => (/^\d+$/.test(name) ? `r${name}` : name.replace(/^fr(?=\d)/, "f"));

const DIALECTS: Record<ProcessorFamily, Dialect> = {
  x86: {
    names:
      /^([re]?([abcd]x|[sd]i|[sb]p)|[abcd][lh]|([sd]i|[sb]p)l|r\d+[dwb]?|([xyzt]?mm|k|[cd]r|bnd)\d+|st(\(\d\))?|flags|fp[sc]r|dirflag)$/,
    registers: { a: "ax", b: "bx", c: "cx", d: "dx", S: "si", D: "di", t: "st", u: "st(1)" },
    long: /^[YWj]./,
    clobbers: ["dirflag", "fpsr", "flags"],
    hasVariants: true,
  },
  aarch64: {
    names: /^([xwrvqdshbzp]\d+|w?sp|fp|lr|ffr|za|zt0)$/,
    memory: ["Q"],
    long: /^U../,
    rename: (name) => AARCH64_NAMES[name.replace(/^[rw]/, "x")] ?? name.replace(/^r(?=\d)/, "x"),
  },
  arm: {
    names: /^([ravsdq]\d+|sb|sl|fp|ip|sp|lr|pc)$/,
    memory: ["Q", "Uq", "Uv", "Uy", "Ut", "Un", "Um", "Us"],
    long: /^[UT]./,
    rename: (name) => (ARM_ALIASES.includes(name) ? `r${ARM_ALIASES.indexOf(name)}` : ARM_NAMES[name]),
  },
  riscv: {
    names: /^(f?[ast]\d+|[xfv]\d+|zero|ra|[sgtf]p|frm|fflags|vl|vtype|vxrm|vxsat)$/,
    memory: ["A"],
    long: /^[vc]./,
  },
  powerpc: {
    names: /^((r|fr?|vs?|cr)?\d+|lr|ctr|xer|ca|vrsave|vscr)$/,
    memory: ["Z", "Q"],
    long: /^w./,
    rename: numbered,
  },
  systemz: { names: /^[rfva]?\d+$/, memory: ["Q", "R", "S", "T"], long: /^Z./, rename: numbered },
  loongarch: { memory: ["k", "ZB", "ZC"], long: /^Z./, rename: (name) => (name[0] === "$" ? name : `$${name}`) },
  wasm: {},
  bpf: {},
  nvptx: {},
};

const MEMORY = ["m", "o", "V", "<", ">"];
const IMMEDIATES = /^[inEFsI-P]$/;

function dialectOf({ family }: Target): Dialect {
  return family ? DIALECTS[family] : {};
}

function registerName(written: string, dialect: Dialect): string {
  const name = written.replace(/^[%#]/, "");
  if (!(dialect.names ?? /^[\w$]+$/).test(name)) throw new UsageError(`"${written}" is not the name of a register`);
  return `{${dialect.rename?.(name) ?? name}}`;
}

export function clobbersFor(written: readonly string[], target: Target): string[] {
  const dialect = dialectOf(target);
  const own = written.map((name) => (name === "memory" || name === "cc" ? `{${name}}` : registerName(name, dialect)));
  return [...own, ...(dialect.clobbers ?? []).map((name) => `{${name}}`)].map((name) => `~${name}`);
}

export interface Constraint {
  /** LLVM's codes, without "=" or "*". */
  readonly codes: string;
  /** Whether the operand goes by its address. */
  readonly isMemory: boolean;
  /** Whether an output is an input too. */
  readonly isReadToo: boolean;
}

/** Reads an operand's constraint. Any one alternative must serve, so it takes the first, and a register over memory. */
export function readConstraint(
  written: string,
  register: string | undefined,
  names: readonly (string | undefined)[],
  target: Target,
): Constraint {
  const dialect = dialectOf(target);
  const isReadToo = written[0] === "+";
  const isOutput = isReadToo || written[0] === "=";
  const [first] = written.split(/[,#]/);
  const early = first.includes("&") ? "&" : "";
  let rest = first.replace(/[=+&%*?!\s]/g, "").replace("g", isOutput ? "r" : "ir");
  if (rest.startsWith("@cc")) return { codes: `{${rest}}`, isMemory: false, isReadToo };
  const letters: string[] = [];
  while (rest !== "") {
    const [letter] = /^\[\w+\]|^\d+/.exec(rest) ?? dialect.long?.exec(rest) ?? [rest[0]];
    letters.push(letter[0] === "[" ? `${operandIndex(letter.slice(1, -1), names)}` : letter);
    rest = rest.slice(letter.length);
  }
  if (letters.length === 0 || letters.some((letter) => !/^[\w<>]+$/.test(letter))) {
    throw new UnsupportedError(`the constraint "${written}" is not supported`);
  }
  const meansMemory = (letter: string) => MEMORY.includes(letter) || dialect.memory?.includes(letter);
  const isMemory =
    letters.some(meansMemory) && letters.every((letter) => meansMemory(letter) || IMMEDIATES.test(letter));
  const kept = letters.filter((letter) => !meansMemory(letter) === !isMemory && letter !== "<" && letter !== ">");
  const tie = kept.find((letter) => /^\d/.test(letter));
  if (tie !== undefined) return { codes: tie, isMemory, isReadToo };
  if (register !== undefined && !isMemory)
    return { codes: early + registerName(register, dialect), isMemory, isReadToo };
  return {
    codes: (isMemory ? "" : early) + kept.map((letter) => codeFor(letter, dialect)).join(""),
    isMemory,
    isReadToo,
  };
}

function codeFor(letter: string, { registers }: Dialect): string {
  if (letter.length > 1) return letter.length === 2 ? `^${letter}` : `@${letter.length}${letter}`;
  return registers?.[letter] ? `{${registers[letter]}}` : letter;
}

function operandIndex(name: string, names: readonly (string | undefined)[]): number {
  const index = /^\d/.test(name) ? Number(name) : names.indexOf(name);
  if (index < 0 || index >= names.length) throw new UsageError(`this asm has no operand ${name}`);
  return index;
}

/** `names` has an entry for each operand and label, in the order that gives them their numbers. */
export function translateTemplate(template: string, names: readonly (string | undefined)[], target: Target): string {
  const variants: Record<string, string> = dialectOf(target).hasVariants ? { "{": "$(", "|": "$|", "}": "$)" } : {};
  return template.replace(
    /%(?:([a-zA-Z]?)(?:(\d+)|\[(\w+)\])|(.?))|[${|}]/gs,
    (whole, modifier, number, name, other) => {
      if (whole[0] !== "%") return whole === "$" ? "$$" : (variants[whole] ?? whole);
      if (other === "=") return ["$", "{:uid}"].join("");
      if (other === undefined) return `\${${operandIndex(number ?? name, names)}${modifier && `:${modifier}`}}`;
      if (/^[%{|}]$/.test(other)) return other;
      throw new UsageError(`'${whole}' has no meaning in an asm with operands. For a '%', write '%%'`);
    },
  );
}

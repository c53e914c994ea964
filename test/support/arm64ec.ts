// Compares the arm64ec pass with LLVM's, by the object files that come of them.

import { Builder, DataLayout, getTarget, type Module, parseModule, ptr, type Type, voidType } from "irsmith";
import { lowerArm64EC } from "irsmith/passes";
import { PrototypeGenerator } from "./abi-prototypes.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

export const ARM64EC = "arm64ec-pc-windows-msvc";
export const NO_THUNKS = "-arm64ec-generate-thunks=false";

/** llc hangs on some mistakes, so it gets less time than other tools. */
export function llc(input: string, ...flags: string[]) {
  return tool("timeout", ["40", llvmTool("llc"), "-o", "-", ...flags], { input });
}

export function compile(source: string, ...flags: string[]): string {
  return tool(llvmTool("clang"), [`--target=${ARM64EC}`, "-w", "-S", "-emit-llvm", "-o", "-", "-xc", ...flags, "-"], {
    input: source,
  }).stdout;
}

/** The first lines in which the assembly differs, or undefined if the objects are the same. */
export function objectDifference(text: string, level = "-O2"): string | undefined {
  const module = parseModule(text);
  lowerArm64EC(module);
  const both = (...flags: string[]) => [llc(text, level, ...flags), llc(String(module), level, NO_THUNKS, ...flags)];
  const [theirs, ours] = both("-filetype=obj");
  if (Buffer.compare(theirs.bytes, ours.bytes) === 0) return undefined;
  const [expected, actual] = both().map(({ stdout }) => stdout.split("\n"));
  const at = expected.findIndex((line, index) => line !== actual[index]);
  const excerpt = (lines: string[]) => lines.slice(Math.max(at - 3, 0), at + 5).join("\n");
  return `LLVM:\n${excerpt(expected)}\nours:\n${excerpt(actual)}`;
}

const layout = new DataLayout(getTarget(ARM64EC).dataLayout);

const spellOut = (type: Type): string => (type.kind === "struct" ? `{${type.fields.map(spellOut)}}` : String(type));

function resultSize(type: Type): number {
  if (type === voidType) return 1;
  return layout.sizeInBits(type.kind === "struct" && type.fields.length === 1 ? type.fields[0] : type) / 8;
}

/** Makes of each declaration a direct call, a call through a pointer and a definition, as far as llc survives them. */
function addUses(module: Module): number {
  const declarations = module.functions.filter(({ functionType: { returns, parts, variadic } }) => {
    const fatal = variadic ? /bfloat|half/ : /^bfloat$/;
    // The pass refuses an integer that is a few bits too wide for a register.
    if (parts.some((type) => type.kind === "integer" && type.bits > 64 && type.bits < 72)) return false;
    return !parts.some((type) => fatal.test(spellOut(type))) && ![0, 3, 5, 6, 7].includes(resultSize(returns));
  });
  const pointer = module.variable("pointer", ptr);
  const b = new Builder(module);
  for (const [index, fn] of declarations.entries()) {
    const { functionType: type, attributes, callingConvention } = fn;
    const variadic = type.variadic && resultSize(type.returns) <= 8;
    const user = module.declare(`use_${index}`, { returns: type.returns, params: type.params, variadic, attributes });
    if (index % 7 === 0) fn.dllStorage = "dllimport";
    if (index % 7 === 0) fn.dsoLocal = false;
    if (index % 11 === 0) user.attributes = user.attributes.with({ function: { hybrid_patchable: true } });
    b.positionAtEnd(user.addBlock());
    if (index % 3 === 0) b.call(b.load(ptr, pointer), user.params, { type, attributes, callingConvention });
    if (index % 22 === 0) b.call(user, user.params);
    const result = b.call(fn, user.params);
    b.ret(type.returns === voidType ? undefined : result);
  }
  return declarations.length;
}

/** A module that defines and calls functions of about `count` random C signatures, as Clang lowers them. */
export function randomModule(seed: number, count: number): { text: string; signatures: number } {
  const isCpp = seed % 4 === 3;
  const generator = new PrototypeGenerator(seed, getTarget(ARM64EC), isCpp);
  const samples = Array.from({ length: count }, () => generator.prototype());
  const addressable = samples.filter(({ type }) => type.params.every((param) => param.passObjectSize === undefined));
  const source = `#include <stdarg.h>\n${generator.source}\nvoid *all[] = { ${addressable.map(({ name }) => `(void *)${name}`).join(", ")} };`;
  const module = parseModule(compile(source, ...(isCpp ? ["-xc++", "-D_Bool=bool"] : ["-std=gnu17"])));
  const signatures = addUses(module);
  return { text: String(module), signatures };
}

// Compares our prototypes with Clang's, in declarations and at call sites. Both are brought to one form, which keeps
// what the convention depends on: name, calling convention, types, and the attributes that are not mere hints.

import { classify } from "../../src/abi/classify.ts";
import { asmLabelName, symbolName } from "../../src/abi/conventions.ts";
import { dataLayoutOf } from "../../src/abi/ir-types.ts";
import { type IrSlot, lowerPrototype } from "../../src/abi/prototype.ts";
import { WHOLE_UNION } from "../../src/abi/rules.ts";
import { baseElement, fieldsOf } from "../../src/abi/shapes.ts";
import { alignOf, sizeOf } from "../../src/c/layout.ts";
import { spell } from "../../src/c/spell.ts";
import type { CType } from "../../src/c/types.ts";
import { arrayType, structType, vectorType } from "../../src/ir/compound-types.ts";
import { spellStructBody, spellType } from "../../src/ir/type-spelling.ts";
import * as ir from "../../src/ir/types.ts";
import { getTarget, type Target, type TargetOptions } from "../../src/target/target.ts";
import { PrototypeGenerator, type Sample } from "./abi-prototypes.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

/** Target options, and the flags that mean the same to Clang. */
export type Variant = readonly [options: TargetOptions, ...flags: string[]];

/** By the name of a target, or else by its architecture. */
const VARIANTS: Record<string, Variant[]> = {
  x86_64: [
    [{ features: ["+avx"] }, "-mavx"],
    [{ cpu: "x86-64-v4" }, "-march=x86-64-v4"],
  ],
  i686: [
    [{ features: ["+sse2"] }, "-msse2"],
    [{ features: ["+avx512f"] }, "-mavx512f"],
  ],
  armv7: [
    [{ features: ["+neon"] }, "-mfpu=neon"],
    [{ floatAbi: "softfp" }, "-mfloat-abi=softfp"],
    [{ floatAbi: "soft" }, "-mfloat-abi=soft"],
    [{ cpu: "cortex-a55", features: ["+fullfp16"] }, "-mcpu=cortex-a55+fp16"],
  ],
  "armv7a-linux-androideabi": [[{ floatAbi: "softfp" }, "-mfloat-abi=softfp", "-mfpu=neon"]],
  thumbv7em: [
    [{ floatAbi: "softfp" }, "-mfloat-abi=softfp"],
    [{ floatAbi: "soft" }, "-mfloat-abi=soft"],
    [{ cpu: "cortex-m7" }, "-mcpu=cortex-m7"],
  ],
  loongarch64: [
    [{ floatAbi: "single" }, "-mabi=lp64f"],
    [{ floatAbi: "soft" }, "-mabi=lp64s"],
  ],
  "riscv64-none-elf": [
    [{ floatAbi: "hard" }, "-march=rv64imafdc", "-mabi=lp64d"],
    [{ features: ["+f"] }, "-march=rv64imafc"],
  ],
  riscv64: [
    [{ floatAbi: "single" }, "-mabi=lp64f"],
    [{ floatAbi: "soft" }, "-mabi=lp64"],
  ],
  riscv32: [
    [{ floatAbi: "hard" }, "-march=rv32imafdc", "-mabi=ilp32d"],
    [{ features: ["+f"] }, "-march=rv32imafc"],
  ],
  powerpc64le: [
    [{ cpu: "pwr9" }, "-mcpu=pwr9"],
    [{ floatAbi: "soft" }, "-msoft-float"],
  ],
  s390x: [
    [{ cpu: "z13" }, "-march=z13"],
    [{ floatAbi: "soft" }, "-msoft-float"],
  ],
};

/** The bare target, and then each choice of options that changes its convention. */
export function variantsOf(name: string): Variant[] {
  return [[{}], ...(VARIANTS[name] ?? VARIANTS[getTarget(name).arch] ?? [])];
}

const TOKEN = /[%@]?"[^"]*"|[%@]?[\w.$-]+|\S/g;
const FLAGS = ["signext", "zeroext", "noext", "inreg"];
const TYPED = ["byval", "sret", "inalloca"];
const LEAVES = new Map<string, ir.Type>([...Object.entries(ir.floatTypes), ["ptr", ir.ptr], ["void", ir.voidType]]);
const OPENERS = "([{<";
const CLOSERS = ")]}>";

/** Reads the signatures in Clang's output. It is apart from irsmith's parser so that the two cannot err alike. */
class SignatureReader {
  private readonly bodies = new Map<string, string>();
  private readonly structs = new Map<string, ir.Type>();
  private readonly target: Target;
  private tokens: string[] = [];

  constructor(module: string, target: Target) {
    this.target = target;
    for (const [, name, body] of module.matchAll(/^(%\S+) = type (.*)$/gm)) this.bodies.set(name, body);
  }

  /** Reads what follows `declare` or `call`. */
  signature(text: string): Signature {
    this.load(text);
    let convention = "ccc";
    const attributes = {};
    while (!this.atType()) {
      if (this.peek().endsWith("cc")) convention = this.next();
      else this.attribute(attributes);
    }
    const result = { type: this.type(), attributes };
    const fixed = this.peek() === "(" ? this.slots() : undefined;
    const name = this.next().slice(1).replaceAll('"', "").replace("\\01", "\x01");
    const { slots, variadic } = this.slots();
    const fixedCount = (fixed?.slots ?? slots).length;
    return { name, convention, result, params: slots, fixedCount, variadic: fixed?.variadic ?? variadic };
  }

  private load(text: string): void {
    this.tokens = (text.match(TOKEN) ?? []).reverse();
  }

  private peek(): string {
    return this.tokens[this.tokens.length - 1];
  }

  private next(): string {
    const token = this.tokens.pop();
    if (token === undefined) throw new Error("A signature from Clang ends too early.");
    return token;
  }

  private atType(): boolean {
    return LEAVES.has(this.peek()) || /^(i\d+$|[%[{<])/.test(this.peek());
  }

  private slots() {
    const slots: IrSlot[] = [];
    let variadic = false;
    this.list(")", () => {
      variadic = this.peek() === "...";
      const slot = { type: variadic ? ir.voidType : this.type(), attributes: {} };
      while (this.peek() !== "," && this.peek() !== ")") this.attribute(slot.attributes);
      if (!variadic) slots.push(slot);
    });
    return { slots, variadic };
  }

  private list(close: string, item: () => void): void {
    this.next();
    while (this.peek() !== close) {
      item();
      if (this.peek() === ",") this.next();
    }
    this.next();
  }

  /** Records an attribute that counts, or skips a hint or an operand. */
  private attribute(into: Record<string, unknown>): void {
    const word = this.next();
    if (FLAGS.includes(word)) into[word] = true;
    else if (word === "align") into.align = Number(this.next());
    else if (word === "alignstack") this.list(")", () => Object.assign(into, { alignstack: Number(this.next()) }));
    else if (TYPED.includes(word)) this.list(")", () => Object.assign(into, { [word]: this.type() }));
    for (let depth = Number(OPENERS.includes(word)); depth > 0; ) {
      const token = this.next();
      depth += Number(OPENERS.includes(token)) - Number(CLOSERS.includes(token));
    }
  }

  private type(packed = false): ir.Type {
    if (this.peek() === "{") {
      const fields: ir.Type[] = [];
      this.list("}", () => fields.push(this.type()));
      return this.withoutWrapping(fields) ?? structType(fields, { packed });
    }
    const word = this.next();
    if (word[0] === "%") return this.named(word);
    if (word !== "[" && word !== "<") return LEAVES.get(word) ?? ir.intType(Number(word.slice(1)));
    let type: ir.Type;
    if (this.peek() === "{") type = this.type(true);
    else {
      const [length] = [BigInt(this.next()), this.next()];
      type = word === "[" ? arrayType(this.type(), length) : vectorType(this.type(), Number(length));
    }
    this.next();
    return type;
  }

  /** After a member whose IR type is too large, Clang pads by a negative count. Only the total size matters then. */
  private withoutWrapping(fields: readonly ir.Type[]): ir.Type | undefined {
    const count = (field: ir.Type) => (field.kind === "array" ? Number(BigInt.asIntN(64, field.exactLength)) : 0);
    if (!fields.some((field) => count(field) < 0)) return undefined;
    const sizes = fields.map((field) => (count(field) < 0 ? count(field) : dataLayoutOf(this.target).sizeOf(field)));
    return arrayType(
      ir.i8,
      sizes.reduce((sum, size) => sum + size),
    );
  }

  private named(name: string): ir.Type {
    const outer = this.tokens;
    if (!this.structs.has(name)) {
      this.load(this.bodies.get(name) ?? "");
      this.structs.set(name, this.type());
    }
    this.tokens = outer;
    return this.structs.get(name) as ir.Type;
  }
}

interface Signature {
  name: string;
  convention: string;
  result: IrSlot;
  params: readonly IrSlot[];
  fixedCount: number;
  variadic: boolean;
}

function show({ name, convention, result, params, fixedCount, variadic }: Signature, target: Target): string {
  const body = (type: ir.Type): string => spellType(type, (struct) => spellStructBody(struct, body));
  const slot = ({ type, attributes }: IrSlot) => {
    const isAlignKept = "byval" in attributes || "sret" in attributes;
    const words = Object.entries(attributes).flatMap(([key, value]) => {
      if (key === "align" && !isAlignKept) return [];
      if (value === true) return [key];
      return [`${key}(${typeof value === "number" ? value : dataLayoutOf(target).sizeOf(value)})`];
    });
    return [body(type), ...words.sort()].join(" ");
  };
  const list = params.map(slot);
  if (variadic) list.splice(fixedCount, 0, "...");
  return `${convention} ${slot(result)} @${name.replace("\x01", "\\01")}(${list.join(", ")})`;
}

/** Our declaration of a function, or with `atCall` our call of it, in the common form. */
export function ourSignature({ name, type, options, asmLabel }: Sample, target: Target, atCall: boolean): string {
  const classification = classify(type, target, atCall ? options : { nonCopyable: options.nonCopyable });
  const { callingConvention: convention, result, params, type: irType } = lowerPrototype(classification, target);
  const symbol = asmLabel === undefined ? symbolName(name, type, target) : asmLabelName(asmLabel, target);
  const { variadic } = irType;
  return show({ name: symbol, convention, result, params, fixedCount: irType.params.length, variadic }, target);
}

/** C that takes each function's address, so that it is declared as written, and then calls it. */
export function callsOf(samples: readonly Sample[]): string {
  const lines = samples.map(({ name, type, options }) => {
    const types = [...type.params.map((param) => param.type), ...(options.variadicArguments ?? [])];
    const params = types.map((item, index) => spell(item, `(*p${index})`));
    const args = types.map((_, index) => `*p${index}`);
    const hasAddress = type.params.every((param) => param.passObjectSize === undefined);
    const address = hasAddress ? `void *address_${name} = (void *)${name};\n` : "";
    return `${address}void call_${name}(${params.join(", ") || "void"}) { ${name}(${args.join(", ")}); }\n`;
  });
  return lines.join("");
}

/** Clang's IR type for an `_Atomic` record of no size can be larger than its `sizeof`. */
function holdsHollowAtomic(written: CType, target: Target): boolean {
  const type = baseElement(written);
  if (type.kind === "atomic") return sizeOf(type.value, target) === 0 && alignOf(type.value, target) > 1;
  return fieldsOf(type).some((field) => holdsHollowAtomic(field.type, target));
}

/** Whether Clang's types lose bytes of a union, or contradict its own layout. */
export function departsOnPurpose({ type, options }: Sample, target: Target): boolean {
  const { result, args } = classify(type, target, options);
  return [result, ...args].some((value) => value.reason.includes(WHOLE_UNION) || holdsHollowAtomic(value.type, target));
}

/** Compiles standard input to standard output. */
export function clangArguments(target: Target, flags: readonly string[]): string[] {
  const common = ["-S", "-w", "-fno-builtin", "-fno-exceptions", "-Dva_list=__builtin_va_list", "-x", "c"];
  return [`--target=${target.triple}`, ...common, "-Xclang", "-disable-llvm-passes", ...flags, "-", "-o", "-"];
}

/** How our declarations and calls of `samples`, which `source` declares, differ from Clang's. */
export function differences(source: string, samples: readonly Sample[], target: Target, flags: string[]): string[] {
  const isCpp = flags.includes("c++");
  const input = isCpp ? `extern "C" {\n${source}${callsOf(samples)}}` : source + callsOf(samples);
  const module = tool(llvmTool("clang"), clangArguments(target, ["-emit-llvm", ...flags]), { input }).stdout;

  const reader = new SignatureReader(module, target);
  const undecorated = (symbol: string) => symbol.replace(/^\W+_?|@.*/g, "");
  const invalid = new Set<string>();
  const theirs = new Map<string, string>();
  for (const [, keyword, text] of module.matchAll(/^(?:(declare)| +(?:%\S+ = )?call) (.*@(?!llvm\.).*)$/gm)) {
    if (/@"?(\\01)?(_Z|\?|__atomic)/.test(text)) continue;
    // Clang can coerce a record of no size to i0, which is not a type, so there is nothing to agree with.
    const isInvalid = /\bi0\b/.test(text);
    const signature = reader.signature(text.replace(/\bi0\b/g, "i1"));
    const name = undecorated(signature.name);
    if (isInvalid) invalid.add(name);
    theirs.set(`${keyword ?? "call"} ${name}`, show(signature, target));
  }

  return samples.flatMap((sample) =>
    ["declare", "call"].flatMap((keyword) => {
      const name = sample.asmLabel === undefined ? sample.name : undecorated(asmLabelName(sample.asmLabel, target));
      const expected = theirs.get(`${keyword} ${name}`);
      const actual = ourSignature(sample, target, keyword === "call");
      if (actual === expected || invalid.has(name)) return [];
      if (departsOnPurpose(sample, target)) return [];
      // On Arm, Clang leaves sret off the declaration of a function with no prototype that returns floats.
      const mayLackSret = keyword === "declare" && sample.type.noPrototype && target.family === "arm";
      if (mayLackSret && actual.replace(/ align\(\d+\) sret\(\d+\)/, "") === expected) return [];
      const extra = sample.options.variadicArguments?.map((item) => spell(item)).join(", ");
      const heading = `${keyword} ${spell(sample.type, sample.name)}${extra ? ` with ${extra}` : ""}`;
      return [`${target.name} ${flags.join(" ")}: ${heading}\n  clang: ${expected}\n  ours:  ${actual}`];
    }),
  );
}

/** Compares one batch of random prototypes. With `isCpp`, some records cannot be copied bit by bit. */
export function compareBatch(name: string, [options, ...flags]: Variant, seed: number, count: number, isCpp = false) {
  const target = getTarget(name, options);
  const generator = new PrototypeGenerator(seed, target, isCpp);
  const samples = Array.from({ length: count }, () => generator.prototype());
  const language = isCpp ? ["-x", "c++", "-D_Bool=bool"] : [];
  return { source: generator.source, found: differences(generator.source, samples, target, [...flags, ...language]) };
}

/** The functions that a module declares, in the form in which prototypes are compared. */
export function declarationsIn(module: string, target: Target): string[] {
  const reader = new SignatureReader(module, target);
  const lines = [...module.matchAll(/^declare (.*@(?!llvm\.|__atomic).*)$/gm)];
  return lines.map(([, text]) => show(reader.signature(text), target)).sort();
}

// Writes classified signatures as IR text. `irsmith abi --emit llvm` prints its module with this, and not through a
// `Module`, because for a header of thousands of functions making the objects costs more than all the rest.

import { classify } from "../../abi/classify.ts";
import { symbolOf } from "../../abi/conventions.ts";
import type { Classification, Passing } from "../../abi/passing.ts";
import { type AbiAttributes, argumentTypes, attributesOf, resultSlot, sretSlot } from "../../abi/prototype.ts";
import type { CFunctionDeclaration } from "../../c/header.ts";
import { quote, spellName } from "../../ir/spelling.ts";
import { spellStructBody, spellType } from "../../ir/type-spelling.ts";
import type { StructType, Type } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";

/** A result's text before the name, and as the first parameter if it is indirect. */
interface SpeltResult {
  readonly returns: string;
  readonly sret: string;
}

/** Spells signatures for one target, giving each named struct that they use a name of its own. */
export class SignatureWriter {
  /** A line for each of those structs. */
  readonly structDefinitions: string[] = [];
  private readonly target: Target;
  private readonly types = new Map<Type, string>();
  // A classifier may give one object for all the values that travel alike.
  private readonly results = new Map<Passing, SpeltResult>();
  private readonly args = new Map<Passing, string>();
  private readonly nameUses = new Map<string, number>();

  constructor(target: Target) {
    this.target = target;
  }

  /** What follows `declare`. */
  signature(symbol: string, { callingConvention, result, args, variadic, inallocaFrame }: Classification): string {
    const convention = callingConvention === "ccc" ? "" : `${callingConvention} `;
    const { returns, sret } = this.results.get(result) ?? this.spellResult(result);
    let params = sret;
    for (let index = 0; index < args.length; index++) {
      const text = this.args.get(args[index]) ?? this.spellArgument(args[index]);
      params += params === "" ? text.slice(2) : text;
    }
    if (inallocaFrame) params += `${params && ", "}ptr inalloca(${this.type(inallocaFrame)})`;
    if (variadic) params += `${params && ", "}...`;
    return `${convention}${returns} @${spellName(symbol)}(${params})`;
  }

  private spellResult(result: Passing): SpeltResult {
    const { type, attributes } = resultSlot(result, this.target);
    const returns = `${this.attributes(attributes)} ${this.type(type)}`.slice(1);
    const spelt = { returns, sret: result.kind === "indirect" ? this.returned(result)[0] : "" };
    this.results.set(result, spelt);
    return spelt;
  }

  /** Each of its IR parameters, after a comma. */
  private spellArgument(passing: Passing): string {
    const text = ["", ...this.addArgument(passing, [])].join(", ");
    this.args.set(passing, text);
    return text;
  }

  /** The IR result, or the parameter, that carries a C result. */
  returned(result: Passing): string[] {
    if (result.kind === "ignore") return [];
    const { type, attributes } =
      result.kind === "indirect" ? sretSlot(result, this.target) : resultSlot(result, this.target);
    return [this.type(type) + this.attributes(attributes)];
  }

  /** Adds the IR parameters that carry a C argument. */
  addArgument(passing: Passing, params: string[]): string[] {
    if (passing.kind === "expand" && passing.padding) params.push(`${this.type(passing.padding)} inreg`);
    const attributes = this.attributes(attributesOf(passing, this.target));
    for (const type of argumentTypes(passing)) params.push(this.type(type) + attributes);
    return passing.objectSize ? this.addArgument(passing.objectSize, params) : params;
  }

  private attributes(attributes: AbiAttributes): string {
    let text = "";
    for (const name in attributes) {
      const value = attributes[name as keyof AbiAttributes];
      if (value === true) text += ` ${name}`;
      else if (name === "align") text += ` align ${value}`;
      else text += ` ${name}(${typeof value === "object" ? this.type(value) : value})`;
    }
    return text;
  }

  private type(type: Type): string {
    let text = this.types.get(type);
    if (text === undefined) {
      text = spellType(type, (struct) => (struct === type ? this.define(struct) : this.type(struct)));
      this.types.set(type, text);
    }
    return text;
  }

  private define(struct: StructType): string {
    const wanted = struct.name || "anon";
    const uses = this.nameUses.get(wanted) ?? 0;
    this.nameUses.set(wanted, uses + 1);
    const name = `%${spellName(uses === 0 ? wanted : `${wanted}.${uses}`)}`;
    this.structDefinitions.push(`${name} = type ${spellStructBody(struct, (field) => this.type(field))}`);
    return name;
  }
}

/** Builds the text of a module that declares C functions. */
export class DeclarationWriter {
  private readonly target: Target;
  private readonly writer: SignatureWriter;
  /** By symbol, since `asm` labels can give several functions the same one. */
  private readonly declarations = new Map<string, string>();

  constructor(target: Target) {
    this.target = target;
    this.writer = new SignatureWriter(target);
  }

  /** Declares a function, or throws why it cannot be. */
  add(declaration: CFunctionDeclaration): void {
    const { target } = this;
    const { type, weak, dllimport, error } = declaration;
    if (error) throw error;
    const classification = classify(type, target);
    const symbol = symbolOf(declaration, target);
    if (this.declarations.has(symbol)) return;

    let line = weak ? "declare extern_weak " : "declare ";
    if (dllimport && target.platform.hasDllStorage) line += "dllimport ";
    line += this.writer.signature(symbol, classification);
    if (type.noreturn) line += " noreturn";
    if (type.returnsTwice) line += " returns_twice";
    if (target.family === "wasm") line += wasmAttributes(declaration);
    this.declarations.set(symbol, line);
  }

  /** The module. */
  text(sourceFilename: string): string {
    const { dataLayout, triple, moduleFlags } = this.target;
    const flags = moduleFlags.map(({ behavior, key, value }, index) => {
      const operand = typeof value === "number" ? `i32 ${value}` : `!${quote(value)}`;
      return `!${index} = !{i32 ${behavior}, !${quote(key)}, ${operand}}`;
    });
    if (flags.length > 0) flags.unshift(`!llvm.module.flags = !{${flags.map((_, index) => `!${index}`).join(", ")}}`);
    const head = [
      `source_filename = ${quote(sourceFilename)}`,
      `target datalayout = ${quote(dataLayout)}`,
      `target triple = ${quote(triple)}`,
    ];
    const sections = [head, this.writer.structDefinitions, [...this.declarations.values()], flags];
    return sections.flatMap((lines) => (lines.length > 0 ? [`${lines.join("\n")}\n`] : [])).join("\n");
  }
}

function wasmAttributes({ type, importModule, importName }: CFunctionDeclaration): string {
  let text = type.noPrototype && type.params.length === 0 ? ' "no-prototype"' : "";
  if (importModule !== undefined) text += ` "wasm-import-module"=${quote(importModule)}`;
  if (importName !== undefined) text += ` "wasm-import-name"=${quote(importName)}`;
  return text;
}

// Text that adds to a module, and sees what that has. It is read into a module of its own, whose code refers straight to
// the host's globals. Only when all of it is read and checked does it move over, so an error leaves the host as it was.

import { appendElements, isAppendingArray } from "../../ir/appending.ts";
import type { AttributeList } from "../../ir/attributes.ts";
import { Copier } from "../../ir/copier.ts";
import { isSameMetadata } from "../../ir/equality.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalObject, type GlobalValue, type GlobalVariable } from "../../ir/globals.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { FLAGS, IRModule } from "../../ir/module.ts";
import { spellName } from "../../ir/spelling.ts";
import { sameNameHint } from "../../ir/type-spelling.ts";
import type { StructType, Type } from "../../ir/types.ts";
import { noteGlobal, replaceAllUses } from "../../ir/uses.ts";
import { decodeText } from "../../support/text.ts";
import { findTarget } from "../../target/target.ts";
import { Parser } from "./parser.ts";
import { type Key, spellKey } from "./scope.ts";
import type { SourcePositions } from "./source-positions.ts";
import { structIndexOf } from "./struct-index.ts";

/** A parser for text that adds to a module. Once it has read all, `moveIntoHost` completes the addition. */
export function parserFor(module: IRModule, bytes: Uint8Array, file: string, positions?: SourcePositions): Parser {
  const added = new IRModule(module.name);
  added.copyTargetOf(module);
  return new Parser(bytes, file, added, positions, new Host(module));
}

/** An intrinsic is matched with the host's only after its upgrade, which may change its name and type. */
const isIntrinsic = (name: string): boolean => name.startsWith("llvm.");

/** Whether a global of the text adds its elements to the host's, as a second `llvm.global_ctors` does. */
function appendsTo(known: GlobalValue, global: GlobalValue): known is GlobalVariable {
  return [known, global].every((list) => isAppendingArray(list) && !list.isDeclaration);
}

export class Host {
  readonly module: IRModule;
  /** Where the text declares or defines each named global. */
  private readonly offsets = new Map<GlobalValue, number>();
  private hasSearchedStructs = false;
  private definedTypes: Set<string> | undefined = undefined;

  constructor(module: IRModule) {
    this.module = module;
  }

  findGlobal(name: string): GlobalValue | undefined {
    return isIntrinsic(name) ? undefined : this.module.getGlobal(name);
  }

  /** Hears of a global in the text, and gives the host's own of that name, which then stands for it. */
  meet(global: GlobalValue, offset: number): GlobalValue | undefined {
    this.offsets.set(global, offset);
    return this.findGlobal(global.name);
  }

  /** The host's struct of a name that the text uses or defines. */
  findStruct(p: Parser, key: Key, isDefinition: boolean): StructType | undefined {
    if (typeof key === "number") return undefined;
    const index = structIndexOf(this.module);
    const isMissing = (): boolean => index.find(key.text).length === 0;
    if (isMissing() && !this.hasSearchedStructs) {
      index.search(false);
      this.hasSearchedStructs = true;
    }
    // Searching everything is slow, so it is the last resort before an error.
    if (!isDefinition && isMissing() && !this.definesType(p, key)) index.search(true);
    const found = index.find(key.text);
    if (found.length > 1) p.fail(`the module has several types named ${spellKey("%", key)}`);
    return found[0];
  }

  private definesType({ bytes }: Parser, key: Key): boolean {
    this.definedTypes ??= new Set(decodeText(bytes).match(/%("[^"\n]*"|[-\w$.]+)(?=\s*=\s*type\b)/g));
    return this.definedTypes.has(spellKey("%", key));
  }

  /** The triple that the module has after a text names one. */
  agreeOnTriple(p: Parser, triple: string, offset: number): string {
    const { module } = this;
    if (module.triple === "") return triple;
    const isSame = triple === module.triple || (module.target && findTarget(triple)?.name === module.target.name);
    return isSame ? module.triple : p.fail(`the module is for ${module.triple}, not ${triple}`, offset);
  }

  agreeOnLayout(p: Parser, layout: string, offset: number): void {
    const own = String(this.module.workingLayout);
    if (own !== "" && layout !== own) p.fail(`the module has another data layout, "${own}"`, offset);
  }

  /** Refuses a global that cannot be the same as the host's of its name. */
  checkGlobal(p: Parser, global: GlobalValue): void {
    const known = this.module.getGlobal(global.name);
    if (known === undefined) return;
    const refuse = (problem: string): never =>
      p.fail(`the module already has @${spellName(global.name)}, ${problem}`, this.offsets.get(global) ?? p.origin);
    const isAppended = appendsTo(known, global);
    if (!isAppended && !global.isDeclaration && !known.isDeclaration) refuse("with a definition");
    if (known.kind !== global.kind) refuse(`as a ${known.kind}`);
    if (isAppended && known.section !== (global as GlobalVariable).section) refuse("in another section");
    const typeToMatch = ({ valueType }: GlobalValue): Type => (isAppended ? valueType.parts[0] : valueType);
    if (typeToMatch(known) !== typeToMatch(global)) {
      refuse(`with type ${known.valueType}${sameNameHint(known.valueType, global.valueType)}`);
    }
    if (known.type !== global.type) refuse(`in address space ${known.type.addressSpace}`);
    if (known.threadLocal !== global.threadLocal) refuse("with another kind of thread_local");
    if (known instanceof IRFunction && known.callingConvention !== (global as IRFunction).callingConvention) {
      refuse(`with the calling convention ${known.callingConvention}`);
    }
  }
}

/** Moves what a parser from `parserFor` has read into its host. Gives the host's global for each that was read. */
export function moveIntoHost(p: Parser, globals: readonly GlobalValue[] = p.module.globals): GlobalValue[] {
  const host = p.host as Host;
  const { module } = host;
  const added = p.module;
  for (const global of globals) host.checkGlobal(p, global);
  const flags = newFlags(p, module);

  if (module.triple === "" && added.triple !== "") module.triple = added.triple;
  if (module.statedLayout === "" && added.statedLayout !== "") module.dataLayout = added.workingLayout;
  module.assembly += added.assembly;
  module.assemblyTargets = [...module.assemblyTargets, ...added.assemblyTargets];
  for (const struct of added.structTypes) module.structTypes.push(struct);
  for (const { name, selection } of added.comdats.values())
    if (!module.comdats.has(name)) module.comdat(name, selection);
  for (const [name, nodes] of added.namedMetadata) {
    for (const node of name === FLAGS ? flags : nodes) module.addNamedMetadata(name, node);
  }
  shareIntrinsics(added, module);
  return globals.map((global) => moveGlobal(global, module));
}

/** The text's module flags that the host lacks. One that both have must be the same. */
function newFlags(p: Parser, module: IRModule): MetadataNode[] {
  const existing = module.namedMetadata.get(FLAGS) ?? [];
  return (p.module.namedMetadata.get(FLAGS) ?? []).filter(({ fields: [, key, value] }) => {
    const known = existing.find(({ fields }) => fields[1] === key);
    if (known === undefined) return true;
    if (isSameMetadata(known.fields[2], value)) return false;
    return p.fail(`the module has another value for the flag "${key}"`, p.origin);
  });
}

/** Makes the new code call the intrinsics that the host has declared already. */
function shareIntrinsics(added: IRModule, module: IRModule): void {
  const { functions } = added;
  const shared = new Map<unknown, GlobalValue | undefined>();
  for (const fn of functions) if (isIntrinsic(fn.name)) shared.set(fn, module.getGlobal(fn.name));
  for (const fn of shared.size === 0 ? [] : functions) {
    for (const instruction of fn.instructions) {
      const known = instruction.isCall ? shared.get(instruction.callee) : undefined;
      if (known !== undefined) instruction.setOperand(0, known);
    }
  }
}

function moveGlobal(global: GlobalValue, module: IRModule): GlobalValue {
  const known = module.getGlobal(global.name);
  if (known === undefined) {
    if (global instanceof GlobalObject) global.comdat &&= module.comdat(global.comdat.name);
    return module.adopt(global);
  }
  if (global.isDeclaration) {
    if (known instanceof IRFunction && known.isDeclaration) addAttributes(known, (global as IRFunction).attributes);
    return known;
  }
  if (appendsTo(known, global)) {
    appendElements(known, global as GlobalVariable);
    return known;
  }
  // The host's declaration becomes the definition, since code and users hold that object.
  new Copier(module, { type: (type) => type, global: (same) => same }).copyProperties(global, known);
  for (const [index, operand] of global.held.entries()) known.setOperand(index, operand);
  known.attachments = global.attachments;
  if (global instanceof IRFunction) moveBody(global, known as IRFunction);
  return known;
}

/** The text's calls may rely on what its declaration says, such as `signext` or `returns_twice`. */
function addAttributes(declaration: IRFunction, added: AttributeList): void {
  const spell = (list: AttributeList): string => [list.function, list.result, ...list.params].join();
  const merged = declaration.attributes.with(added);
  // A stream that has written the declaration would refuse even an edit that changes nothing.
  if (spell(merged) !== spell(declaration.attributes)) declaration.attributes = merged;
}

function moveBody(from: IRFunction, to: IRFunction): void {
  for (const param of from.params) {
    to.params[param.index].name = param.name;
    replaceAllUses(param, to.params[param.index]);
  }
  to.localUses = null;
  to.takeBody(from);
  if (to.module.globalUses !== null) noteGlobal(to);
}

import { describeArgument } from "../../ir/arguments.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { CompoundConstant } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { IRModule } from "../../ir/module.ts";
import { forEachFunction } from "../../ir/prefetch.ts";
import { checkBitcodeVersion, DEFAULT_LLVM } from "../../ir/versions.ts";
import { UsageError } from "../../support/errors.ts";
import { checkOptions } from "../../support/options.ts";
import { concatBytes } from "../../support/text.ts";
import { assemblyParts } from "../../versions/assembly.ts";
import { moduleFor } from "../../versions/index.ts";
import { IN_STRING_TABLE, SHARED_ABBREVIATIONS } from "../abbreviations.ts";
import { BLOCK, FIXED_SYNC_SCOPES, METADATA, MODULE, MODULE_VERSION, RECORD } from "../codes.ts";
import { MAGIC } from "../magic.ts";
import { ConstantWriter } from "./constants.ts";
import { addAttachments, addBodyMetadata, FunctionWriter, pushAttachments } from "./function.ts";
import { GlobalWriter, writeText } from "./globals.ts";
import { writeNodes, writeStrings } from "./metadata.ts";
import { RecordWriter } from "./record-writer.ts";
import { Tables } from "./tables.ts";

const TOP_ID_WIDTH = 2;
const MODULE_ID_WIDTH = 3;

/** How bitcode is written. */
export interface BitcodeOptions {
  /** The major version of the LLVM that will read it: 22 or 23. Defaults to 22, which both can read. */
  llvm?: number;
}

/**
 * A module as LLVM's bitcode. The module is not verified.
 * @example writeFileSync("program.bc", writeBitcode(module));
 */
export function writeBitcode(module: IRModule, options: BitcodeOptions = {}): Uint8Array {
  if (!(module instanceof IRModule))
    throw new UsageError(`writeBitcode takes a module, not ${describeArgument(module)}.`);
  checkOptions("writeBitcode", options, ["llvm"]);
  return writeBitcodeFor(module, checkBitcodeVersion(options.llvm ?? DEFAULT_LLVM));
}

/** Writes for a version of LLVM, as `moduleFor` has it. */
export function writeBitcodeFor(module: IRModule, llvm: number, toolTriple = ""): Uint8Array {
  const tables = new Tables(moduleFor(module, llvm, toolTriple), llvm);
  // The tables come first in the file, but fill up while the rest is written.
  const contents = new RecordWriter(MODULE_ID_WIDTH);
  const stringTable = writeContents(contents, tables);

  const out = new RecordWriter(TOP_ID_WIDTH);
  out.fixed(MAGIC | 0, 32);
  out.enterBlock(BLOCK.identification, 2);
  writeText(out, RECORD.producer, "irsmith");
  out.push(0);
  out.emit(RECORD.epoch);
  out.exitBlock();

  out.enterBlock(BLOCK.module, MODULE_ID_WIDTH);
  out.push(MODULE_VERSION);
  out.emit(MODULE.version);
  writeTables(out, tables);
  contents.endContents();
  out.exitBlockAfter(contents.wordCount);

  const ending = new RecordWriter(TOP_ID_WIDTH);
  ending.enterBlock(BLOCK.stringTable, 3);
  ending.define(IN_STRING_TABLE.bytes);
  ending.emitBlob(IN_STRING_TABLE.bytes, stringTable);
  ending.exitBlock();
  return concatBytes([out, contents, ending].flatMap((part) => part.finish()));
}

/** Ends with a block, and so on a whole word. */
function writeTables(out: RecordWriter, tables: Tables): void {
  out.enterBlock(BLOCK.info, 2);
  for (const [block, abbreviations] of SHARED_ABBREVIATIONS) {
    out.push(block);
    out.emit(RECORD.describedBlock);
    for (const abbreviation of Object.values(abbreviations)) out.define(abbreviation);
  }
  out.exitBlock();
  tables.types.write(out, tables.module);
  tables.attributes.write(out);

  const writeNames = (block: number, code: number, names: readonly string[]): void => {
    if (names.length === 0) return;
    out.enterBlock(block, 2);
    for (const [id, name] of names.entries()) {
      if (block === BLOCK.metadataKinds) out.push(id);
      writeText(out, code, name);
    }
    out.exitBlock();
  };
  writeNames(BLOCK.metadataKinds, METADATA.kind, tables.attachmentKinds.items);
  writeNames(BLOCK.bundleTags, RECORD.bundleTag, tables.bundleTags.items);
  const scopes = tables.syncScopes.items;
  if (scopes.length > FIXED_SYNC_SCOPES.length) writeNames(BLOCK.syncScopes, RECORD.syncScope, scopes);
}

/** Gives the string table. */
function writeContents(out: RecordWriter, tables: Tables): Uint8Array {
  const { module, values } = tables;
  const { globals } = module;
  const definitions = module.functions.filter((owner) => !owner.isDeclaration);
  for (const global of globals) values.add(global);
  for (const global of globals) {
    for (const operand of global.held) if (operand !== undefined) values.addConstant(operand);
    addAttachments(tables, global.attachments);
  }
  for (const owner of definitions) owner.checkNotReleased();
  forEachFunction(definitions, (owner) => addBodyMetadata(tables, owner));
  for (const nodes of module.namedMetadata.values()) for (const node of nodes) tables.metadata.add(node);

  const layout = module.statedLayout;
  if (module.triple !== "") writeText(out, MODULE.triple, module.triple);
  if (layout !== "") writeText(out, MODULE.dataLayout, layout);
  for (const { text, properties } of assemblyParts(module)) {
    for (const [name, value] of properties) writeText(out, MODULE.assemblyProperty, `${name}\0${value}`);
    writeText(out, MODULE.assembly, text);
  }
  if (module.sourceFilename !== undefined) writeText(out, MODULE.sourceFilename, module.sourceFilename);
  const globalWriter = new GlobalWriter(out, tables);
  globalWriter.write(globals);

  const constants = new ConstantWriter(out, tables.types, values);
  constants.write(globals.length);
  writeMetadata(out, tables, globals);
  const functions = new FunctionWriter(out, tables, constants);
  const addressUsers = findBlockAddressUsers(definitions);
  forEachFunction(definitions, (owner) => functions.write(owner, addressUsers.get(owner)));
  return globalWriter.stringTable;
}

function writeMetadata(out: RecordWriter, tables: Tables, globals: readonly GlobalValue[]): void {
  const { module, metadata } = tables;
  if (metadata.count === 0 && module.namedMetadata.size === 0) return;
  out.enterBlock(BLOCK.metadata, 3);
  writeStrings(out, metadata.strings.items);
  for (const id of metadata.constants.items) {
    out.push(tables.types.id(tables.values.at(id).type));
    out.push(id);
    out.emit(METADATA.value);
  }
  writeNodes(out, metadata, metadata.distinct);
  writeNodes(out, metadata, metadata.uniqued);
  for (const [name, nodes] of module.namedMetadata) {
    writeText(out, METADATA.name, name);
    for (const node of nodes) out.push(metadata.id(node));
    out.emit(METADATA.named);
  }
  for (const global of globals) {
    if (global.attachments.length === 0 || (global.kind === "function" && !global.isDeclaration)) continue;
    out.push(tables.values.id(global));
    pushAttachments(out, tables, global.attachments);
    out.emit(METADATA.globalAttachment);
  }
  out.exitBlock();
}

/** For each function, the others that take its blocks' addresses. LLVM loads those with it when it loads lazily. */
function findBlockAddressUsers(definitions: readonly IRFunction[]): Map<IRFunction, Set<IRFunction>> {
  const users = new Map<IRFunction, Set<IRFunction>>();
  if (!definitions.some((owner) => owner.hasBlockAddresses)) return users;
  for (const user of definitions) {
    const reached = new Set(user.instructions.flatMap((instruction) => instruction.operands));
    for (const value of reached) {
      if (!(value instanceof CompoundConstant)) continue;
      for (const operand of value.operands) reached.add(operand);
      if (!(value instanceof ConstantExpression) || value.opcode !== "blockaddress") continue;
      const owner = value.operands[0] as IRFunction;
      if (owner !== user) users.set(owner, (users.get(owner) ?? new Set()).add(user));
    }
  }
  return users;
}

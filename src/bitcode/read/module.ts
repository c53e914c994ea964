import { DataLayout } from "../../ir/data-layout.ts";
import type { IRModule } from "../../ir/module.ts";
import { spellName } from "../../ir/spelling.ts";
import { laterVersionNote } from "../../ir/versions.ts";
import { SourceError, UsageError } from "../../support/errors.ts";
import { ASSEMBLY_PROPERTIES, appendAssembly } from "../../versions/assembly.ts";
import { upgradeDataLayout } from "../../versions/layouts.ts";
import { moveIntoSubprograms } from "../../versions/local-entities.ts";
import { upgradeModule } from "../../versions/upgrade/index.ts";
import { upgradeImplicitSections } from "../../versions/upgrade/sections.ts";
import { BLOCK, MODULE, MODULE_VERSION, RECORD } from "../codes.ts";
import { MAGIC, WRAPPER_MAGIC, wordAt } from "../magic.ts";
import { type AttributeGroup, readAttributeGroups, readAttributeLists } from "./attributes.ts";
import { ConstantReader } from "./constants.ts";
import { ReadContext } from "./context.ts";
import { FunctionReader } from "./function.ts";
import { GlobalReader } from "./globals.ts";
import { MetadataReader, readAttachmentKind } from "./metadata.ts";
import { END_OF_BLOCK, RecordReader, START_OF_BLOCK } from "./record-reader.ts";
import { readTypes } from "./types.ts";

/** Apple's wrapper is five words: its magic, a version, the bitcode's offset and size, and a CPU type. */
const WRAPPER = { offset: 8, size: 12, length: 20 } as const;
/** Less than this after a block is padding, since no other block would fit. */
const SMALLEST_BLOCK_BITS = 96;

/** Fills an empty module from bitcode. `file` names it in errors. */
export function readBitcode(module: IRModule, bytes: Uint8Array, file: string): void {
  const input = openStream(bytes, file);
  try {
    const context = new ReadContext(input, module);
    new ModuleReader(context, findModule(input)).read();
    // LLVM 16 lists a function's `using` declarations in the compile unit.
    moveIntoSubprograms(module, "imports");
    upgradeImplicitSections(module);
    upgradeModule(module, { tbaaTags: [...context.tbaaTags], subprograms: context.subprograms });
  } catch (error) {
    // The model refuses what it cannot hold, such as an array of void; here the file is to blame.
    if (error instanceof UsageError) input.fail(error.message);
    throw error;
  }
}

function openStream(bytes: Uint8Array, file: string): RecordReader {
  const isWrapped = wordAt(bytes, 0) === WRAPPER_MAGIC;
  const start = isWrapped ? wordAt(bytes, WRAPPER.offset) : 0;
  const end = isWrapped ? start + wordAt(bytes, WRAPPER.size) : bytes.length;
  if (isWrapped && (bytes.length < WRAPPER.length || end > bytes.length)) {
    throw new SourceError("the bitcode is longer than its wrapper; the file may be cut short", { file, byteOffset: 0 });
  }
  const input = new RecordReader(bytes.subarray(start, end), file, start);
  if (input.fixed(32) >>> 0 !== MAGIC) input.fail("this is not LLVM bitcode");
  return input;
}

/** Leaves the stream at the start of the module, and gives the string table, which follows it. */
function findModule(input: RecordReader): Uint8Array {
  let modulePosition: number | undefined;
  let stringTable: Uint8Array | undefined;
  while (input.bitsLeft >= SMALLEST_BLOCK_BITS) {
    const start = input.position;
    // Archives and sections pad bitcode with zeros.
    if (input.fixed(32) === 0 && stringTable !== undefined) continue;
    input.returnTo(start, 0);
    if (input.read() !== START_OF_BLOCK) input.fail("expected a block; only one module can be in a file");
    const { blockId } = input;
    if (blockId === BLOCK.module) {
      if (modulePosition !== undefined) input.fail("the file holds several modules; split it with llvm-modextract");
      modulePosition = input.position;
    }
    if (blockId !== BLOCK.stringTable && blockId !== BLOCK.identification) {
      input.skipBlock();
      continue;
    }
    input.enterBlock();
    for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
      if (blockId === BLOCK.stringTable) stringTable ??= input.nextBytes();
      else if (code === RECORD.producer)
        input.note = laterVersionNote(Number(/^LLVM(\d+)/.exec(input.nextText())?.[1]));
      else if (code === RECORD.epoch && input.next() !== 0)
        input.fail("this bitcode has a newer epoch (format version) than irsmith can read");
    }
  }
  if (modulePosition === undefined || stringTable === undefined) {
    return input.fail(
      `the file has no ${modulePosition === undefined ? "module" : "string table"}; it may be cut short`,
    );
  }
  input.returnTo(modulePosition, BLOCK.module);
  return stringTable;
}

class ModuleReader {
  private readonly context: ReadContext;
  private readonly globals: GlobalReader;
  private readonly constants: ConstantReader;
  private readonly metadata: MetadataReader;
  private readonly functions: FunctionReader;
  private readonly attributeGroups = new Map<number, AttributeGroup>();
  private bodyCount = 0;
  /** Those of the assembly code that comes next. */
  private assemblyProperties = new Map<string, string>();

  constructor(context: ReadContext, stringTable: Uint8Array) {
    this.context = context;
    this.globals = new GlobalReader(context, stringTable);
    this.constants = new ConstantReader(context);
    this.metadata = new MetadataReader(context);
    this.functions = new FunctionReader(context, this.constants, this.metadata);
  }

  read(): void {
    const { input, awaitedBlocks } = this.context;
    input.enterBlock();
    if (input.readRecord() !== MODULE.version || input.next() !== MODULE_VERSION) {
      input.fail("this version of the format is unknown");
    }
    for (let code = input.read(); code !== END_OF_BLOCK; code = input.read()) {
      if (code === START_OF_BLOCK) this.readBlock();
      else this.readRecord(code);
    }
    this.globals.resolveOperands();
    const bodiless = this.globals.definitions[this.bodyCount] ?? [...awaitedBlocks.keys()][0];
    if (bodiless !== undefined) input.fail(`the body of @${spellName(bodiless.name)} is missing`);
  }

  private readRecord(code: number): void {
    const { globals } = this;
    const { input, module } = this.context;
    switch (code) {
      case MODULE.triple:
        module.triple = input.nextText();
        break;
      case MODULE.dataLayout:
        module.dataLayout = new DataLayout(upgradeDataLayout(module.triple, input.nextText()));
        break;
      case MODULE.assemblyProperty: {
        const name = input.nextTerminatedText();
        if (!ASSEMBLY_PROPERTIES.includes(name)) input.fail(`module assembly has an unknown property, ${name}`);
        this.assemblyProperties.set(name, input.nextText());
        break;
      }
      case MODULE.assembly:
        appendAssembly(module, input.nextText(), this.assemblyProperties);
        this.assemblyProperties = new Map();
        break;
      case MODULE.sourceFilename:
        module.sourceFilename = input.nextText();
        break;
      case MODULE.section:
        globals.sections.push(input.nextText());
        break;
      case MODULE.gc:
        globals.collectors.push(input.nextText());
        break;
      case MODULE.comdat:
        globals.readComdat();
        break;
      case MODULE.variable:
        globals.readGlobal("variable");
        break;
      case MODULE.function:
        globals.readGlobal("function");
        break;
      case MODULE.alias:
        globals.readGlobal("alias");
        break;
      case MODULE.ifunc:
        globals.readGlobal("ifunc");
        break;
      case MODULE.namesOffset:
      case MODULE.hash:
      case MODULE.guids:
        break;
      default:
        input.fail(`module record ${code} is unknown`);
    }
  }

  private readBlock(): void {
    const { context } = this;
    const { input } = context;
    switch (input.blockId) {
      case BLOCK.function:
        this.functions.read(
          this.globals.definitions[this.bodyCount++] ?? input.fail("a function body has no matching function record"),
        );
        break;
      case BLOCK.types:
        readTypes(context);
        break;
      case BLOCK.attributeGroups:
        readAttributeGroups(context, this.attributeGroups);
        break;
      case BLOCK.attributeLists:
        readAttributeLists(context, this.attributeGroups);
        break;
      case BLOCK.constants:
        this.constants.readBlock();
        break;
      case BLOCK.metadata:
        this.metadata.readBlock();
        if (this.metadata.awaitingValues.length > 0)
          input.fail("the module's metadata holds a value that is not defined");
        break;
      case BLOCK.metadataKinds:
        this.forEachRecord(() => readAttachmentKind(context));
        break;
      case BLOCK.bundleTags:
        this.forEachRecord(() => context.bundleTags.push(input.nextText()));
        break;
      case BLOCK.syncScopes: {
        const scopes: string[] = [];
        this.forEachRecord(() => scopes.push(input.nextText()));
        context.syncScopes = scopes;
        break;
      }
      default:
        // Use-list orders, ThinLTO summaries, and the offsets of bodies.
        input.skipBlock();
    }
  }

  private forEachRecord(read: () => void): void {
    const { input } = this.context;
    input.enterBlock();
    while (input.readRecord() !== END_OF_BLOCK) read();
  }
}

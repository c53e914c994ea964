import { debugNodes, type NodeSchema } from "../../ir/debug-nodes.ts";
import { GlobalObject } from "../../ir/globals.ts";
import { type Attachment, type Metadata, type MetadataField, MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { plainInteger } from "../../ir/plain-integer.ts";
import { Constant } from "../../ir/value.ts";
import { listOf } from "../../support/lists.ts";
import { decodeText } from "../../support/text.ts";
import { METADATA } from "../codes.ts";
import { type Column, type NodeLayout, nodeLayouts, POINTER_AUTH_WIDTHS, STORED } from "../node-layouts.ts";
import { requireConstant } from "./constants.ts";
import { Awaited, type ReadContext } from "./context.ts";
import { OldConstant } from "./old-constants.ts";
import { END_OF_BLOCK, type RecordReader } from "./record-reader.ts";

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const DW_ATE_unsigned_fixed = 0x0e;

function narrowed(value: bigint): number | bigint {
  return value >= -MAX_SAFE && value <= MAX_SAFE ? Number(value) : value;
}

/** Reads the metadata blocks of a module and of its functions. */
export class MetadataReader {
  /** What holds a value that the current function has yet to define. */
  readonly awaitingValues: ValueMetadata[] = [];
  private readonly context: ReadContext;
  private readonly input: RecordReader;
  private readonly layouts: (NodeLayout | undefined)[] = [];
  /** Empty nodes for the numbers that were used before their records. */
  private readonly awaited = new Map<number, MetadataNode>();
  /** Those of them that turned out to be strings or values. */
  private readonly mistaken = new Map<MetadataField, Metadata>();

  constructor(context: ReadContext) {
    this.context = context;
    this.input = context.input;
  }

  readBlock(): void {
    const { input, context } = this;
    const first = context.metadata.length;
    if (this.layouts.length === 0) for (const layout of nodeLayouts()) this.layouts[layout.code] = layout;
    input.enterBlock();
    this.readRecords();
    for (const id of this.awaited.keys()) input.fail(`there is no metadata number ${id}`);
    if (this.mistaken.size > 0) this.fixMistaken(first);
  }

  /** Nothing follows the loop: V8 optimises it during the module's long block, and would deoptimise after each later one. */
  private readRecords(): void {
    const { input } = this;
    for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
      const layout = code < this.layouts.length ? this.layouts[code] : undefined;
      if (layout !== undefined) this.readDebugNode(layout);
      else this.readOther(code);
    }
  }

  private readOther(code: number): void {
    const { input, context } = this;
    switch (code) {
      case METADATA.tuple:
      case METADATA.distinctTuple: {
        const fields = new Array<MetadataField>(input.left);
        for (let index = 0; index < fields.length; index++) fields[index] = this.nextField();
        this.defineNode(null, fields, code === METADATA.distinctTuple);
        break;
      }
      case METADATA.value: {
        const type = context.nextType();
        const value = context.valueOrPlaceholder(input.next(), type);
        const holder = new ValueMetadata(
          value instanceof OldConstant ? requireConstant(context, value, "metadata") : value,
        );
        if (value instanceof Awaited) this.awaitingValues.push(holder);
        this.defineLeaf(holder);
        break;
      }
      case METADATA.argumentList: {
        const fields = Array.from({ length: input.left }, () => context.metadata[input.next()]);
        if (!fields.every((field) => field instanceof ValueMetadata))
          input.fail("a DIArgList has an operand that is not a value");
        this.defineLeaf(new MetadataNode(debugNodes.DIArgList, fields, false));
        break;
      }
      case METADATA.strings:
        this.readStrings();
        break;
      case METADATA.name: {
        const name = input.nextText();
        if (name === "" || input.readRecord() !== METADATA.named) input.fail("named metadata is malformed");
        const nodes = context.module.namedMetadata.get(name) ?? [];
        while (input.left > 0) nodes.push(context.node(input.next()));
        context.module.namedMetadata.set(name, nodes);
        break;
      }
      case METADATA.globalAttachment: {
        const global = context.values[input.next()];
        if (!(global instanceof GlobalObject))
          input.fail("metadata is attached to something other than a function or variable");
        else attachTo(global, context.nextAttachments());
        break;
      }
      case METADATA.kind:
        readAttachmentKind(context);
        break;
      case METADATA.index:
      case METADATA.indexOffset:
        break;
      default:
        input.fail(`metadata record ${code} is unknown`);
    }
  }

  private readStrings(): void {
    const { input } = this;
    const count = input.next() >>> 0;
    const offset = input.next() >>> 0;
    const blob = input.blob ?? new Uint8Array();
    if (offset > blob.length || count * 6 > offset * 8) input.fail("the table of metadata strings is malformed");
    const lengths = input.numbersInBlob(count, offset);
    const bytes = blob.subarray(offset);
    // Decoding once and slicing is far quicker, and right wherever each byte is one character.
    const text = decodeText(bytes);
    for (let index = 0, start = 0; index < count; index++) {
      const end = start + (lengths[index] >>> 0);
      if (end > bytes.length) input.fail("a metadata string runs past the end of its table");
      this.defineLeaf(text.length === bytes.length ? text.slice(start, end) : decodeText(bytes, start, end));
      start = end;
    }
  }

  private readDebugNode(layout: NodeLayout): void {
    const { input } = this;
    const { schema, columns, version } = layout;
    const header = input.next();
    if ((header & version) !== version) input.fail(`this ${schema.name} is too old to read`);
    const fields: MetadataField[] = schema.defaults.slice();
    if (layout.flag >= 0) fields[layout.flag] = (header & 2) !== 0;
    for (let column = 0; column < columns.length && (input.left > 0 || column < layout.required); column++) {
      const { index, stored } = columns[column];
      if (stored === STORED.node) fields[index] = this.nextField();
      else if (stored === STORED.string) fields[index] = this.nextString() || null;
      else if (stored === STORED.unsigned && schema.fields[index].bits <= 32) fields[index] = input.next() >>> 0;
      else this.readRareField(layout, fields, columns[column], header);
    }
    if (input.left > 0) this.readRest(schema, fields);
    this.defineNode(schema, fields, (header & 1) !== 0);
  }

  private readRest(schema: NodeSchema, fields: MetadataField[]): void {
    const { input } = this;
    while (input.left > 0) {
      if (schema.rest === "numbers") fields.push(input.nextInteger());
      else if (schema.rest === "operands") fields.push(this.nextField());
      else if (input.next() !== 0) input.fail(`this ${schema.name} has an unknown field`);
    }
  }

  private readRareField(layout: NodeLayout, fields: MetadataField[], { index, stored }: Column, header: number): void {
    const { input } = this;
    const { schema } = layout;
    switch (stored) {
      case STORED.unsigned:
        fields[index] = input.nextInteger();
        break;
      case STORED.boolean:
        fields[index] = input.next() !== 0;
        break;
      case STORED.size:
        fields[index] =
          header & layout.sizeBit ? (plainInteger(schema, this.nextField(), false) ?? 0) : input.nextInteger();
        break;
      case STORED.requiredNode:
        fields[index] = this.field(input.next());
        break;
      case STORED.bound:
        fields[index] = plainInteger(schema, this.nextField(), true);
        break;
      case STORED.exactString:
        fields[index] = this.nextString();
        break;
      case STORED.words:
        fields[index] = this.nextWide(fields[index] as number, input.left, fields[layout.flag] === true);
        break;
      case STORED.wide:
        fields[index] = this.nextWide(
          input.next(),
          input.upperHalf,
          fields[schema.indexOf.encoding] === DW_ATE_unsigned_fixed,
        );
        break;
      case STORED.plusOne: {
        const value = input.next();
        fields[index] = value === 0 && input.upperHalf === 0 ? null : (value - 1) >>> 0;
        break;
      }
      case STORED.orOnes32:
      case STORED.orOnes64: {
        const value = input.next();
        fields[index] = (stored === STORED.orOnes32 ? value : input.upperHalf) === -1 ? null : value >>> 0;
        break;
      }
      case STORED.language: {
        const code = input.next() & 0xffff;
        fields[input.upperHalf < 0 ? schema.indexOf.sourceLanguageName : index] = code;
        break;
      }
      case STORED.pointerAuth: {
        let packed = input.next();
        for (const [at, width] of POINTER_AUTH_WIDTHS.entries()) {
          fields[index + at] = width === 1 ? (packed & 1) !== 0 : packed & ((1 << width) - 1);
          packed >>>= width;
        }
        break;
      }
      case STORED.unused:
        input.next();
        break;
      default:
        fields[index] = input.next();
    }
  }

  private nextWide(width: number, words: number, isUnsigned: boolean): number | bigint {
    if (width < 1 || width > 2 ** 23) this.input.fail(`a debug node has an integer of ${width >>> 0} bits`);
    return narrowed((isUnsigned ? BigInt.asUintN : BigInt.asIntN)(width, this.input.nextWords(words)));
  }

  private nextString(): string | null {
    const id = this.input.next();
    const string = id === 0 ? null : this.context.metadata[id - 1];
    return string === null || typeof string === "string"
      ? string
      : this.input.fail(`metadata number ${id - 1} is used as a string, but is not one`);
  }

  private nextField(): Metadata | null {
    const id = this.input.next();
    return id === 0 ? null : this.field(id - 1);
  }

  private field(id: number): Metadata {
    const { metadata } = this.context;
    if (id >= 0 && id < metadata.length) return this.checkField(metadata[id]);
    let node = this.awaited.get(id);
    if (node === undefined) {
      node = new MetadataNode(null, listOf(), false);
      this.awaited.set(id, node);
    }
    return node;
  }

  private checkField(field: Metadata): Metadata {
    if (typeof field === "string") return field;
    const isLocal =
      field instanceof MetadataNode ? field.schema === debugNodes.DIArgList : !(field.value instanceof Constant);
    return isLocal ? this.input.fail("a node contains function-local metadata") : field;
  }

  /** The node that was made for the next number, if that was used early. */
  private takeAwaited(): MetadataNode | undefined {
    if (this.awaited.size === 0) return undefined;
    const id = this.context.metadata.length;
    const node = this.awaited.get(id);
    if (node !== undefined) this.awaited.delete(id);
    return node;
  }

  private defineNode(schema: MetadataNode["schema"], fields: MetadataField[], distinct: boolean): void {
    const node = this.takeAwaited() ?? new MetadataNode(schema, fields, distinct);
    node.schema = schema;
    node.fields = fields;
    node.distinct = distinct;
    this.context.metadata.push(node);
    if (distinct && schema === debugNodes.DISubprogram) this.context.subprograms.push(node);
  }

  private defineLeaf(leaf: Metadata): void {
    const node = this.takeAwaited();
    if (node !== undefined) this.mistaken.set(node, this.checkField(leaf));
    this.context.metadata.push(leaf);
  }

  /** LLVM writes strings and values before the nodes that hold them, but the format does not demand it. */
  private fixMistaken(first: number): void {
    for (const node of this.context.metadata.slice(first)) {
      if (!(node instanceof MetadataNode)) continue;
      node.fields = node.fields.map((field, index) => {
        const fixed = this.mistaken.get(field) ?? field;
        const kind = node.schema?.fields[index]?.kind;
        return kind === "size" || kind === "bound" ? plainInteger(node.schema, fixed, kind === "bound") : fixed;
      });
    }
    this.mistaken.clear();
  }
}

export function attachTo(global: GlobalObject, attachments: readonly Attachment[]): void {
  global.attachments = global.attachments.length === 0 ? attachments : global.attachments.concat(attachments);
}

export function readAttachmentKind({ input, attachmentKinds }: ReadContext): void {
  const id = input.next();
  attachmentKinds.set(id, input.nextText() || input.fail("a kind of attachment has no name"));
}

import { AttributeList } from "../../ir/attributes.ts";
import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import { type Attachment, AttachmentObject, type Metadata, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { FunctionType, labelType, metadataType, type Type, voidType } from "../../ir/types.ts";
import { Placeholder, type Value } from "../../ir/value.ts";
import { FIXED_SYNC_SCOPES } from "../codes.ts";
import type { RecordReader } from "./record-reader.ts";

/** How deep types and constants may nest, as in text. */
export const MAX_NESTING = 1000;

/** Measures types or constants, whose records can share parts: a few dozen could spell one too large to print. */
export class NestingGauge<T> {
  private readonly measures = new Map<T, { depth: number; size: number }>();
  private readonly what: string;
  private readonly maxSize: number;

  constructor(what: string, maxSize: number) {
    this.what = what;
    this.maxSize = maxSize;
  }

  /** What has a name is written out once, so it counts as one part of others. */
  check(input: RecordReader, whole: T, parts: readonly T[], isNamed = false): void {
    let depth = 1;
    let size = 1;
    for (const part of parts) {
      const measure = this.measures.get(part);
      depth = Math.max(depth, 1 + (measure?.depth ?? 0));
      size += measure?.size ?? 1;
    }
    if (depth > MAX_NESTING) input.fail(`a ${this.what} nests more than ${MAX_NESTING} deep`);
    if (size > this.maxSize) input.fail(`a ${this.what} has more than ${this.maxSize} parts`);
    this.measures.set(whole, { depth, size: isNamed ? 1 : size });
  }
}

/** A value that is used before its record. */
export class Awaited extends Placeholder {
  readonly id: number;

  constructor(type: Type, id: number) {
    super(type);
    this.id = id;
  }
}

/** What the records read so far have defined, by number. The `next…` methods take a number from the current record. */
export class ReadContext {
  readonly input: RecordReader;
  readonly module: IRModule;
  readonly types: Type[] = [];
  readonly attributeLists: AttributeList[] = [AttributeList.empty];
  readonly values: Value[] = [];
  readonly metadata: Metadata[] = [];
  readonly attachmentKinds = new Map<number, string>();
  readonly bundleTags: string[] = [];
  syncScopes: readonly string[] = FIXED_SYNC_SCOPES;
  /** The blocks of those bodies, among the ones already read, that a `blockaddress` has named. */
  readonly addressedBodies = new Map<IRFunction, readonly Block[]>();
  /** The blocks whose addresses were taken before their function's body was read. */
  readonly awaitedBlocks = new Map<IRFunction, Map<number, Block>>();
  readonly tbaaTags = new Set<MetadataNode>();
  readonly subprograms: MetadataNode[] = [];
  /** Whether any constant is one that LLVM 22 computes with instructions: see old-constants.ts. */
  hasOldConstants = false;

  constructor(input: RecordReader, module: IRModule) {
    this.input = input;
    this.module = module;
  }

  /** The item of a list that a record names. */
  pick<T>(list: readonly (T | undefined)[], index: number, what: string): T {
    return list[index] ?? this.input.fail(`there is no ${what} number ${index >>> 0}`);
  }

  nextType(): Type {
    return this.pick(this.types, this.input.next(), "type");
  }

  /** A type that a value other than a block or metadata can have. */
  nextValueType(): Type {
    return this.checkValueType(this.nextType());
  }

  checkValueType(type: Type): Type {
    const isValid = type !== voidType && type !== labelType && type !== metadataType && !(type instanceof FunctionType);
    return isValid ? type : this.input.fail(`a value cannot have type ${type}`);
  }

  nextFunctionType(): FunctionType {
    const type = this.nextType();
    return type.kind === "function" ? type : this.input.fail(`expected a function type, but found ${type}`);
  }

  /** A value that must have a type, or a placeholder if it is not defined yet. */
  valueOrPlaceholder(id: number, type: Type): Value {
    if (id >= this.values.length) return new Awaited(this.checkValueType(type), id);
    const value = this.pick(this.values, id, "value");
    return value.type === type
      ? value
      : this.input.fail(`expected a value of type ${type}, but found one of type ${value.type}`);
  }

  node(id: number): MetadataNode {
    const node = this.pick(this.metadata, id, "metadata");
    if (node instanceof MetadataNode && node.schema?.rest !== "values") return node;
    return this.input.fail(`metadata number ${id} is used as a node, but is not one`);
  }

  /** Takes all that is left of the record. */
  nextAttachments(): Attachment[] {
    const { input } = this;
    const attachments = new Array<Attachment>((input.left + 1) >> 1);
    for (let index = 0; index < attachments.length; index++) {
      const kind = this.attachmentKinds.get(input.next()) ?? input.fail("an attachment's kind is not defined");
      const node = this.node(input.next());
      if (kind === "tbaa") this.tbaaTags.add(node);
      attachments[index] = new AttachmentObject(kind, node);
    }
    return attachments;
  }

  /** Checks a stored alignment: 0 for none, or its logarithm + 1. */
  alignmentCode(code: number): number {
    return code >= 0 && code <= 33 ? code : this.input.fail("an alignment is over 2^32");
  }
}

import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { markClass } from "../support/package-copy.ts";
import { didYouMean } from "../support/suggest.ts";
import { describeArgument, refuseArgument } from "./arguments.ts";
import { CompoundConstant } from "./constants.ts";
import type { NodeSchema } from "./debug-nodes.ts";
import type { GlobalValue } from "./globals.ts";
import { checkedField } from "./node-fields.ts";
import { metadataType, type SpecialType } from "./types.ts";
import { Value } from "./value.ts";

/** A metadata node, a metadata string, or a value wrapped as metadata. */
export type Metadata = MetadataNode | string | ValueMetadata;

/** What a node can hold. Only debug-info nodes hold numbers and booleans. */
export type MetadataField = Metadata | null | number | bigint | boolean;

/**
 * A tuple such as `!{!"a", i32 1}`, or a debug-info node such as `!DILocation(…)`. LLVM uniques nodes that have equal
 * contents and are not `distinct`, but here they may be different objects.
 */
export class MetadataNode {
  static {
    markClass(MetadataNode, "a metadata node");
  }

  /** @internal Null for a tuple. A reader may fill in a node that it made for a forward reference. */
  schema: NodeSchema | null;
  /** Whether it is `distinct`: LLVM does not merge it with nodes that have equal contents. */
  distinct: boolean;
  /** The elements of a tuple, or the fields of a debug-info node in the order in which LLVM prints them. */
  fields: MetadataField[];
  /** @internal Belongs to analysis/numbering.ts. */
  slot: number;

  /** @internal The array is kept, not copied. */
  constructor(schema: NodeSchema | null, fields: MetadataField[], distinct: boolean) {
    this.schema = schema;
    this.distinct = distinct;
    this.fields = fields;
    this.slot = -1;
  }

  /** `"tuple"`, or the name of the debug-info node, such as `"DILocation"`. */
  get kind(): string {
    return this.schema?.name ?? "tuple";
  }

  /** A field of a debug-info node, by the name that it has in LLVM's text. */
  get(name: string): MetadataField {
    return this.fields[this.indexOfField(name)];
  }

  /** Changes a field of a debug-info node. Throws for a value of the wrong kind, or one that does not fit. */
  set(name: string, value: MetadataField): void {
    const index = this.indexOfField(name);
    const schema = this.schema as NodeSchema;
    if (Object.isFrozen(this.fields)) {
      throw new UsageError(`Cannot change the field "${name}" of this ${this.kind}: a stream has written the node.`);
    }
    this.fields[index] = checkedField(schema, schema.fields[index], value);
  }

  /** @internal Refuses all later changes. It is for a node that a stream has written. */
  freeze(): void {
    Object.freeze(this.fields);
  }

  private indexOfField(name: string): number {
    const index = this.schema?.indexOf[name];
    if (typeof index === "number") return index;
    const hint = didYouMean(name, Object.keys(this.schema?.indexOf ?? {}));
    throw new UsageError(`A ${this.kind} has no field "${name}".${hint}`);
  }
}

/**
 * A value that metadata refers to. It is updated when the value is replaced, and does not count as a use of the value.
 */
export class ValueMetadata {
  /** The value. It becomes poison if the value is erased. */
  readonly value: Value;

  /** @internal */
  constructor(value: Value) {
    this.value = value;
    this.follow(value);
  }

  /** @internal */
  retarget(value: Value): void {
    (this as { value: Value }).value = value;
    this.follow(value);
  }

  /** Nodes do not know their module, so its index of uses cannot see them: globals keep their own lists. */
  private follow(value: Value): void {
    if (value instanceof CompoundConstant) {
      for (const operand of value.operands) this.follow(operand);
    } else if ("metadataUsers" in value) {
      const global = value as GlobalValue;
      global.metadataUsers ??= [];
      global.metadataUsers.push(this);
    }
  }
}

/** Metadata as the argument of an intrinsic. */
export class MetadataValue extends Value<SpecialType> {
  declare readonly type: SpecialType;
  /** The metadata. */
  metadata: Metadata;

  /** @internal */
  constructor(metadata: Metadata) {
    super();
    this.type = metadataType;
    this.metadata = metadata;
  }

  get kind(): "metadata" {
    return "metadata";
  }
}

/** A node attached to an instruction or a global, such as `!tbaa !5`. */
export interface Attachment {
  /** The name after the `!`. */
  readonly kind: string;
  /** The node. */
  readonly node: MetadataNode;
}

/** @internal A class, for the reason that `listOf` gives against literals. */
export class AttachmentObject implements Attachment {
  readonly kind: string;
  readonly node: MetadataNode;

  constructor(kind: string, node: MetadataNode) {
    this.kind = kind;
    this.node = node;
  }
}

/** The first node of a kind. */
export function attachedNode(attachments: readonly Attachment[], kind: string): MetadataNode | undefined {
  for (let index = 0; index < attachments.length; index++) {
    if (attachments[index].kind === kind) return attachments[index].node;
  }
  return undefined;
}

/** `attachments` with those of one kind replaced by `node`, or removed. */
export function withAttachment(
  attachments: readonly Attachment[],
  kind: string,
  node: MetadataNode | undefined,
): Attachment[] {
  if (typeof kind !== "string" || kind === "")
    throw new UsageError("An attachment's kind must be a name, such as tbaa.");
  const others = attachments.filter((attachment) => attachment.kind !== kind);
  if (node === undefined) return others;
  if (node instanceof MetadataNode) return others.toSpliced(others.length, 0, new AttachmentObject(kind, node));
  throw new UsageError(`!${kind} must be a node, but is ${describeArgument(node)}. Make one with metadataTuple.`);
}

/** A debug record, which comes just before an instruction, such as `#dbg_declare(…)`. */
export interface DebugRecord {
  /** What follows `#dbg_`. */
  readonly kind: "declare" | "declare_value" | "value" | "assign" | "label";
  /**
   * The operands in LLVM's print order: value, variable and expression, followed for `assign` by its id, address and
   * address expression. A `label` record has the label instead. The last operand is always the source location.
   */
  readonly operands: Metadata[];
}

/** @internal A class, as `AttachmentObject` is. */
export class DebugRecordObject implements DebugRecord {
  readonly kind: DebugRecord["kind"];
  readonly operands: Metadata[];

  constructor(kind: DebugRecord["kind"], operands: Metadata[]) {
    this.kind = kind;
    this.operands = operands;
  }
}

/** Calls `visit` on each value that an argument or a debug record's operand holds, alone or in a `DIArgList`. */
export function forEachHeldValue(metadata: Metadata, visit: (holder: ValueMetadata) => void): void {
  if (metadata instanceof ValueMetadata) visit(metadata);
  else if (metadata instanceof MetadataNode && metadata.schema?.rest === "values") {
    for (const field of metadata.fields) if (field instanceof ValueMetadata) visit(field);
  }
}

function toMetadata(operation: string, input: Metadata | Value): Metadata {
  if (input instanceof MetadataValue) return input.metadata;
  if (input instanceof Value) return new ValueMetadata(input);
  if (typeof input === "string" || input instanceof MetadataNode || input instanceof ValueMetadata) return input;
  const hint = typeof input === "number" ? ` Give it a type, as in i32.const(${input}).` : "";
  throw new UsageError(`${operation} takes nodes, strings and values, not ${describeArgument(input)}.${hint}`);
}

/**
 * A tuple of nodes, strings, constants and nulls.
 * @example branch.setMetadata("prof", metadataTuple(["branch_weights", i32.const(99), i32.const(1)]));
 */
export function metadataTuple(
  elements: readonly (Metadata | Value | null)[],
  options: { distinct?: boolean } = {},
): MetadataNode {
  checkOptions("metadataTuple", options, ["distinct"]);
  if (!Array.isArray(elements)) refuseArgument("metadataTuple", "an array", elements);
  const fields = elements.map((element) => {
    if (element instanceof Value && !("isConstant" in element) && !(element instanceof MetadataValue)) {
      throw new UsageError("A metadata tuple can hold constants, but not values that are computed at run time.");
    }
    return element === null ? null : toMetadata("metadataTuple", element);
  });
  return new MetadataNode(null, fields, options.distinct ?? false);
}

/** Wraps metadata, or a value, to be passed where an intrinsic takes `metadata`. */
export function metadataArgument(metadata: Metadata | Value): MetadataValue {
  return new MetadataValue(toMetadata("metadataArgument", metadata));
}

/** The attachment kinds that LLVM numbers in advance, in that order. It prints attachments by rising number. */
export const FIXED_ATTACHMENT_KINDS: readonly string[] = `
  dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope noalias nontemporal
  llvm.mem.parallel_loop_access nonnull dereferenceable dereferenceable_or_null make.implicit unpredictable
  invariant.group align llvm.loop type section_prefix absolute_symbol associated callees irr_loop
  llvm.access.group callback llvm.preserve.access.index vcall_visibility noundef annotation nosanitize
  func_sanitize exclude memprof callsite kcfi_type pcsections DIAssignID coro.outside.frame mmra
  noalias.addrspace callee_type nofree captures alloc_token implicit.ref`
  .trim()
  .split(/\s+/);

import { NONE, Numbering } from "../../analysis/numbering.ts";
import { debugNodes, type NodeSchema } from "../../ir/debug-nodes.ts";
import { type Metadata, type MetadataField, MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { i64 } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { type NodeLayout, nodeLayouts } from "../node-layouts.ts";
import { IdTable } from "./id-table.ts";
import type { ValueTable } from "./values.ts";

/** Whether metadata is written with the function that uses it: a value, or a list of values. */
export function isFunctionMetadata(metadata: Metadata): boolean {
  return metadata instanceof ValueMetadata || (metadata as MetadataNode).schema === debugNodes.DIArgList;
}

export function isInteger(field: MetadataField): field is number | bigint {
  return typeof field === "number" || typeof field === "bigint";
}

/**
 * Numbers the module's metadata in the order that LLVM reads fastest: strings, constants, distinct nodes, and then the
 * other nodes, each after its operands. All is added before any number is asked for.
 */
export class MetadataTable {
  readonly strings = new IdTable<string>();
  /** The numbers of the values that are used as metadata. */
  readonly constants = new IdTable<number>();
  readonly distinct: MetadataNode[] = [];
  readonly uniqued: MetadataNode[] = [];
  private readonly values: ValueTable;
  /** Every node that was met, and for each its place in `distinct` or `uniqued`. */
  private readonly nodes = new Numbering("node");
  private readonly places: number[] = [];
  private readonly integers = new Map<number | bigint, Value>();
  /** Text spells an expression out at each use, so a module has many that are equal. */
  private readonly expressions = new Map<string, number>();
  private readonly layouts = new Map<NodeSchema | null, NodeLayout>();
  /** How many of the distinct nodes have had their operands added. */
  private walked = 0;
  private readonly path: MetadataNode[] = [];
  private readonly nextFields: number[] = [];

  constructor(values: ValueTable) {
    this.values = values;
  }

  get count(): number {
    return this.strings.items.length + this.constants.items.length + this.distinct.length + this.uniqued.length;
  }

  layoutOf({ schema }: MetadataNode): NodeLayout {
    if (this.layouts.size === 0) for (const layout of nodeLayouts()) this.layouts.set(layout.schema, layout);
    const layout = this.layouts.get(schema);
    if (layout !== undefined) return layout;
    throw new UsageError("writeBitcode: a DIArgList can only be an operand of a call or a debug record.");
  }

  /** Adds metadata and all that it reaches. */
  add(metadata: MetadataField): void {
    if (!this.meet(metadata)) return;
    const node = metadata as MetadataNode;
    if (!node.distinct) this.walk(node);
    while (this.walked < this.distinct.length) this.walk(this.distinct[this.walked++]);
  }

  /** Gives whether this is a node that is new. */
  private meet(field: MetadataField): boolean {
    if (typeof field === "string") this.strings.id(field);
    else if (field instanceof MetadataNode) {
      if (this.nodes.indexOf(field) !== NONE) return false;
      this.places[this.nodes.add(field)] = field.distinct ? this.distinct.push(field) - 1 : NONE;
      return true;
    } else if (field instanceof ValueMetadata) this.addConstant(field.value);
    return false;
  }

  /** Chains of nodes can be very long, so this keeps its own stack. */
  private walk(root: MetadataNode): void {
    const { path, nextFields } = this;
    let node: MetadataNode | undefined = root;
    let next = 0;
    while (node !== undefined) {
      const fields: MetadataField[] = node.fields;
      for (; next < fields.length; next++) {
        const field = fields[next];
        if (field !== null && typeof field !== "number" && this.meet(field) && !(field as MetadataNode).distinct) break;
      }
      if (next < fields.length) {
        path.push(node);
        nextFields.push(next + 1);
        node = fields[next] as MetadataNode;
        next = 0;
      } else {
        this.finish(node);
        node = path.pop();
        next = nextFields.pop() ?? 0;
      }
    }
  }

  private finish(node: MetadataNode): void {
    const { schema, fields } = node;
    if (schema !== null && schema !== debugNodes.DILocation) {
      const layout = this.layoutOf(node);
      for (let at = 0; at < layout.bounds.length; at++) this.addInteger(fields[layout.bounds[at]]);
      if (hasComputedSize(node, layout)) for (const index of layout.sizes) this.addInteger(fields[index] || null);
    }
    if (node.distinct) return;
    const place = schema === debugNodes.DIExpression ? this.placeExpression(node) : this.uniqued.push(node) - 1;
    this.places[this.nodes.indexOf(node)] = place;
  }

  private placeExpression(node: MetadataNode): number {
    const key = node.fields.length === 0 ? "" : node.fields.join();
    const place = this.expressions.get(key) ?? this.uniqued.push(node) - 1;
    this.expressions.set(key, place);
    return place;
  }

  private addInteger(field: MetadataField): void {
    if (!isInteger(field) || this.integers.has(field)) return;
    const constant = i64.const(field);
    this.integers.set(field, constant);
    this.addConstant(constant);
  }

  private addConstant(value: Value): void {
    this.values.addConstant(value);
    this.constants.id(this.values.id(value));
  }

  /** The number of what was added. An integer stands for its `i64` constant. */
  id(field: MetadataField): number {
    if (typeof field === "string") return this.strings.id(field);
    const firstConstant = this.strings.items.length;
    if (field instanceof MetadataNode) {
      const place = this.places[this.nodes.indexOf(field)];
      return firstConstant + this.constants.items.length + (field.distinct ? 0 : this.distinct.length) + place;
    }
    const value = field instanceof ValueMetadata ? field.value : this.integers.get(field as number);
    if (value === undefined) throw new UsageError(`writeBitcode: a node holds ${field} where metadata belongs.`);
    return firstConstant + this.constants.id(this.values.id(value));
  }

  /** The number + 1, or 0 for null. */
  optionalId(field: MetadataField): number {
    return field === null ? 0 : this.id(field) + 1;
  }
}

/** Whether a node's size or offset is no plain integer, so that its record must hold both as metadata. */
export function hasComputedSize({ fields }: MetadataNode, { sizes }: NodeLayout): boolean {
  for (let at = 0; at < sizes.length; at++) if (!isInteger(fields[sizes[at]] ?? 0)) return true;
  return false;
}

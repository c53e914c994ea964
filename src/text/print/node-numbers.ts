import { NONE, Numbering } from "../../analysis/numbering.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { debugNodes } from "../../ir/debug-nodes.ts";
import { type MetadataField, MetadataNode } from "../../ir/metadata.ts";
import type { Value } from "../../ir/value.ts";
import { listOf } from "../../support/lists.ts";

/** Whether LLVM writes a node in full wherever it is used, so that it has no number. */
export function isInlineNode(node: MetadataNode): boolean {
  const rest = node.schema?.rest;
  return rest === "numbers" || rest === "values";
}

/**
 * Whether a stream may forget a node's number. It writes these with their function, and LLVM merges a second copy with
 * the first. They are most of a program's nodes, and a weak map of millions is slow.
 */
function mayBeRepeated({ schema, distinct }: MetadataNode): boolean {
  return !distinct && (schema === debugNodes.DILocation || schema === debugNodes.DILocalVariable);
}

/** Numbers metadata nodes as LLVM does: each before the nodes that it holds, in the order of first use. */
export class NodeNumbers {
  /** The nodes that were numbered since the last `endBatch`. A whole module is one batch. */
  readonly batch = new Numbering("node");
  /** The constants that numbered nodes hold, other than integers. Their types may need defining. */
  readonly constants: Value[] = listOf();
  /** The number of the batch's first node. */
  private base = 0;
  /** The nodes of earlier batches. It is weak, so that those of a released function are freed. */
  private earlier: WeakMap<MetadataNode, number> | undefined = undefined;
  private readonly stack: MetadataNode[] = listOf();

  /** NONE for a node that is written in place. */
  numberOf(node: MetadataNode): number {
    const number = this.find(node);
    return number === NONE && !isInlineNode(node) ? this.numberFrom(node) : number;
  }

  /** For a stream: ends the batch of one function, and keeps only the numbers that may be needed again. */
  endBatch(): void {
    const { batch } = this;
    this.earlier ??= new WeakMap();
    for (let index = 0; index < batch.count; index++) {
      if (!mayBeRepeated(batch.items[index])) this.earlier.set(batch.items[index], this.base + index);
    }
    this.base += batch.count;
    batch.clear();
  }

  /** The batch's nodes, most of them after the nodes that they hold. Nothing holds most locations and variables. */
  operandsFirst(): MetadataNode[] {
    const nodes = this.batch.items.slice(0, this.batch.count);
    const others = nodes.filter((node) => !mayBeRepeated(node));
    return others.reverse().concat(nodes.filter(mayBeRepeated));
  }

  private find(node: MetadataNode): number {
    const index = this.batch.indexOf(node);
    return index === NONE ? (this.earlier?.get(node) ?? NONE) : this.base + index;
  }

  private numberFrom(root: MetadataNode): number {
    const number = this.base + this.batch.add(root);
    this.numberOperands(root);
    return number;
  }

  /** Numbers all that a node reaches. A stream calls it again for a node that may have changed since. */
  numberOperands(root: MetadataNode): void {
    const { stack } = this;
    this.pushOperands(root);
    while (stack.length > 0) {
      const node = stack.pop() as MetadataNode;
      if (this.find(node) !== NONE || isInlineNode(node)) continue;
      this.batch.add(node);
      this.pushOperands(node);
    }
  }

  /** What is pushed last is numbered first: the named fields in LLVM's order, and then the rest. */
  private pushOperands({ fields, schema }: MetadataNode): void {
    const named = schema === null ? 0 : schema.fields.length;
    for (let index = fields.length - 1; index >= named; index--) this.push(fields[index]);
    if (schema === null) return;
    for (let at = schema.operandOrder.length - 1; at >= 0; at--) this.push(fields[schema.operandOrder[at]]);
  }

  private push(field: MetadataField): void {
    if (typeof field !== "object" || field === null) return;
    if (field instanceof MetadataNode) this.stack.push(field);
    else if (!(field.value instanceof ConstantInt)) this.constants.push(field.value);
  }
}

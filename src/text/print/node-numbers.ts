import { debugNodes } from "../../ir/debug-nodes.ts";
import { MetadataNode, newStamp } from "../../ir/metadata.ts";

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
  /** The nodes that have numbers and are not yet written. */
  unwritten: MetadataNode[] = [];
  private count = 0;
  private readonly stamp = newStamp();
  private readonly stack: MetadataNode[] = [];
  private readonly lasting: WeakMap<MetadataNode, number> | undefined;

  /** `mustLast` is for a stream, between whose writes other code walks the same nodes and uses their scratch space. */
  constructor(mustLast: boolean) {
    this.lasting = mustLast ? new WeakMap() : undefined;
  }

  numberOf(node: MetadataNode): number {
    if (node.stamp === this.stamp) return node.slot;
    if (this.find(node) < 0) this.numberFrom(node);
    return this.find(node);
  }

  /** The map that holds a node's number; none if the node's own scratch space does. */
  private mapFor(node: MetadataNode): WeakMap<MetadataNode, number> | undefined {
    return this.lasting === undefined || mayBeRepeated(node) ? undefined : this.lasting;
  }

  private find(node: MetadataNode): number {
    const map = this.mapFor(node);
    if (map !== undefined) return map.get(node) ?? -1;
    return node.stamp === this.stamp ? node.slot : -1;
  }

  private numberFrom(root: MetadataNode): void {
    const stack = this.stack;
    for (let node: MetadataNode | undefined = root; node !== undefined; node = stack.pop()) {
      if (this.find(node) >= 0 || isInlineNode(node)) continue;
      const map = this.mapFor(node);
      if (map === undefined) {
        node.stamp = this.stamp;
        node.slot = this.count++;
      } else map.set(node, this.count++);
      this.unwritten.push(node);

      const { fields, schema } = node;
      for (let index = fields.length - 1, named = schema?.fields.length ?? 0; index >= named; index--) {
        this.push(fields[index]);
      }
      if (schema === null) continue;
      for (let at = schema.operandOrder.length - 1; at >= 0; at--) this.push(fields[schema.operandOrder[at]]);
    }
  }

  private push(field: unknown): void {
    if (field instanceof MetadataNode && field.stamp !== this.stamp) this.stack.push(field);
  }
}

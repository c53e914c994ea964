import { debugNodes } from "../ir/debug-nodes.ts";
import { type MetadataField, MetadataNode } from "../ir/metadata.ts";

export const LOCAL_SCOPES = ["DISubprogram", "DILexicalBlock", "DILexicalBlockFile"];

/** Whether a field holds a node, and one of these kinds if any are given. */
export function isNode(field: MetadataField | undefined, ...kinds: readonly string[]): field is MetadataNode {
  return field instanceof MetadataNode && (kinds.length === 0 || kinds.includes(field.kind));
}

const LOCATION = debugNodes.DILocation.indexOf;
const [SCOPE, INLINED_AT] = [LOCATION.scope, LOCATION.inlinedAt];
/** A chain this short is faster to walk again than to look up. */
const SHORT_CHAIN = 8;

/** Whether two locations differ in no more than their line, column and other numbers. */
export function inSameScope({ fields: first }: MetadataNode, { fields: second }: MetadataNode): boolean {
  return first[SCOPE] === second[SCOPE] && first[INLINED_AT] === second[INLINED_AT];
}

type Step = (node: MetadataNode) => MetadataNode | undefined;

function enclosingScope(scope: MetadataNode): MetadataNode | undefined {
  const parent = scope.kind === "DILexicalBlock" || scope.kind === "DILexicalBlockFile" ? scope.get("scope") : null;
  return parent instanceof MetadataNode ? parent : undefined;
}

/** The location of the call through which a location's code was inlined. */
export function callerLocation(location: MetadataNode): MetadataNode | undefined {
  const caller = location.get("inlinedAt");
  return caller instanceof MetadataNode && caller.kind === "DILocation" ? caller : undefined;
}

/** Follows chains of scopes and of inlined locations. Answers are kept, so that a long chain is walked once. */
export class Scopes {
  private readonly ends = new Map<MetadataNode, MetadataNode | undefined>();

  /** The subprogram that a local scope is in. */
  subprogramOf(scope: MetadataField | undefined): MetadataNode | undefined {
    if (!(scope instanceof MetadataNode) || scope.kind === "DILocation") return undefined;
    const end = scope.kind === "DISubprogram" ? scope : this.chainEnd(scope, enclosingScope);
    return end?.kind === "DISubprogram" ? end : undefined;
  }

  /** The scope in which a location's code stands once it is inlined. */
  outermostScope(location: MetadataNode): MetadataField | undefined {
    const caller = callerLocation(location);
    return (caller === undefined ? location : this.chainEnd(caller, callerLocation))?.get("scope");
  }

  /** The node at which `step` stops, or undefined for a cycle. */
  private chainEnd(start: MetadataNode, step: Step): MetadataNode | undefined {
    let node = start;
    for (let length = 0; length < SHORT_CHAIN; length++) {
      const next = step(node);
      if (next === undefined) return node;
      node = next;
    }
    return this.longChainEnd(node, step);
  }

  private longChainEnd(start: MetadataNode, step: Step): MetadataNode | undefined {
    const { ends } = this;
    const known = ends.get(start);
    if (known !== undefined) return known;
    const path: MetadataNode[] = [];
    let end = start;
    for (let next = step(end); next !== undefined && !ends.has(end); next = step(end)) {
      ends.set(end, undefined);
      path.push(end);
      end = next;
    }
    const found = ends.has(end) ? ends.get(end) : end;
    for (const node of path) ends.set(node, found);
    return found;
  }
}

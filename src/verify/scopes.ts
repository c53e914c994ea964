import type { MetadataField, MetadataNode } from "../ir/metadata.ts";
import type { Checker } from "./checker.ts";
import { isNode } from "./values.ts";

export const LOCAL_SCOPES = ["DISubprogram", "DILexicalBlock", "DILexicalBlockFile"];

/** The node at which `step` stops, or undefined for a cycle. Answers are kept, so that long chains cost once. */
function chainEnd(
  checker: Checker,
  start: MetadataNode,
  step: (node: MetadataNode) => MetadataNode | undefined,
): MetadataNode | undefined {
  const { chainEnds } = checker;
  const path: MetadataNode[] = [];
  let end = start;
  for (let next = step(end); next !== undefined && !chainEnds.has(end); next = step(end)) {
    chainEnds.set(end, undefined);
    path.push(end);
    end = next;
  }
  const found = chainEnds.has(end) ? chainEnds.get(end) : end;
  for (const node of path) chainEnds.set(node, found);
  return found;
}

function enclosingScope(scope: MetadataNode): MetadataNode | undefined {
  const parent = scope.kind === "DILexicalBlock" || scope.kind === "DILexicalBlockFile" ? scope.get("scope") : null;
  return isNode(parent) ? parent : undefined;
}

function callerLocation(location: MetadataNode): MetadataNode | undefined {
  const caller = location.get("inlinedAt");
  return isNode(caller) && caller.kind === "DILocation" ? caller : undefined;
}

/** The subprogram that a local scope is in. */
export function subprogramOf(checker: Checker, scope: MetadataField | undefined): MetadataNode | undefined {
  const end = isNode(scope) && scope.kind !== "DILocation" ? chainEnd(checker, scope, enclosingScope) : undefined;
  return end?.kind === "DISubprogram" ? end : undefined;
}

/** The scope in which a location's code stands once it is inlined. */
export function outermostScope(checker: Checker, location: MetadataNode): MetadataField | undefined {
  const caller = callerLocation(location);
  return (caller === undefined ? location : chainEnd(checker, caller, callerLocation))?.get("scope");
}

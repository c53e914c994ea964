// Type-based alias analysis: an access tag names a base type, an offset in it, and the scalar type found there.

import { isNode } from "../analysis/scopes.ts";
import type { MetadataField, MetadataNode } from "../ir/metadata.ts";
import { integerIn, mayBeSameMetadata } from "./queries/metadata.ts";
import type { Violation } from "./violation.ts";

/** Where a type node's members start, and how many fields each takes. The sized format also gives sizes. */
const PLAIN = { start: 1, stride: 2 };
const SIZED = { start: 3, stride: 3 };
type Format = typeof PLAIN;

const isRoot = (type: MetadataNode): boolean => type.fields.length < 2;

function isScalarType(node: MetadataNode): boolean {
  const seen = new Set<MetadataNode>();
  for (let type = node; !seen.has(type); ) {
    seen.add(type);
    const [name, parent, offset, extra] = type.fields;
    const hasNoOffset = offset === undefined || integerIn(offset)?.raw === 0;
    if (typeof name !== "string" || !isNode(parent) || !hasNoOffset || extra !== undefined) return false;
    if (isRoot(parent)) return true;
    type = parent;
  }
  return false;
}

interface Member {
  readonly type: MetadataNode;
  readonly offset: bigint;
}

/** The members of a type by rising offset, or undefined if it is malformed. A scalar's one member is its parent. */
function membersOf(type: MetadataNode, format: Format): Member[] | undefined {
  const { fields } = type;
  if (fields.length === 2) return isScalarType(type) ? [{ type: fields[1] as MetadataNode, offset: 0n }] : undefined;
  const hasHeader = format === SIZED ? integerIn(fields[1]) !== undefined : typeof fields[0] === "string";
  if (!hasHeader || (fields.length - format.start) % format.stride !== 0) return undefined;
  const members: Member[] = [];
  for (let index = format.start; index < fields.length; index += format.stride) {
    const member = fields[index];
    const offset = integerIn(fields[index + 1])?.unsigned;
    if (!isNode(member) || offset === undefined || offset < (members.at(-1)?.offset ?? 0n)) return undefined;
    if (format === SIZED && integerIn(fields[index + 2]) === undefined) return undefined;
    members.push({ type: member, offset });
  }
  return members;
}

function pathViolation(base: MetadataNode, access: MetadataNode, start: bigint, format: Format): Violation {
  const seen = new Set<MetadataNode>();
  let found = false;
  let offset = start;
  for (let type: MetadataField | undefined = base; isNode(type) && !isRoot(type); ) {
    if (seen.has(type)) return "has a cycle among its types";
    seen.add(type);
    const members = membersOf(type, format);
    if (members === undefined) return "has a malformed type: it needs a name, then members with ascending offsets";
    const isAccess = mayBeSameMetadata(type, access);
    if (offset !== 0n && (isAccess || isScalarType(type))) return "has an offset that falls inside a scalar";
    found ||= isAccess;
    if (found && format === SIZED) return undefined;
    const at = offset;
    const member: Member | undefined = members.findLast((candidate) => candidate.offset <= at);
    if (member === undefined && members.length > 0) return "has an offset before the first member of its type";
    offset -= member?.offset ?? 0n;
    type = member?.type ?? type.fields[0];
  }
  return !found && "names an access type that is not at that offset of its base type";
}

export function accessTagViolation(tag: MetadataNode): Violation {
  const { fields } = tag;
  if (fields.length === 0) return "cannot be empty";
  // LLVM turns a bare scalar type, the older form, into an access of that type.
  if (fields.length < 3 || !isNode(fields[0])) {
    const isScalar = typeof fields[0] === "string" && isNode(fields[1]) && fields.length <= 3;
    return !isScalar && "must be like !{!base, !access, i64 offset}";
  }
  const [base, access] = fields;
  const offset = integerIn(fields[2]);
  if (!isNode(access) || offset === undefined) return "must be like !{!base, !access, i64 offset}";
  const format = access.fields.length >= 3 && isNode(access.fields[0]) ? SIZED : PLAIN;
  if (format === SIZED && integerIn(fields[3]) === undefined) return "needs the size of the access";
  const [immutable, extra] = fields.slice(format === SIZED ? 4 : 3);
  if (extra !== undefined || (immutable !== undefined && (integerIn(immutable)?.unsigned ?? 2n) > 1n)) {
    return "can end only in a 0 or a 1, which says whether the memory is immutable";
  }
  if (format === PLAIN && !isScalarType(access)) return 'needs a scalar access type, such as !{!"int", !parent}';
  return pathViolation(base, access, offset.unsigned, format);
}

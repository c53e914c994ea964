// The metadata that LLVM reads from instructions (LangRef, "Metadata").

import { isNode } from "../analysis/scopes.ts";
import { ConstantFloat } from "../ir/constants.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type MetadataField, type MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import type { Opcode } from "../ir/opcodes.ts";
import { float, i32, scalarOf, type Type } from "../ir/types.ts";
import { lazy } from "../support/lazy.ts";
import type { Checker } from "./checker.ts";
import { isPowerOfTwo } from "./queries/constants.ts";
import { integerIn } from "./queries/metadata.ts";
import { accessTagViolation } from "./tbaa.ts";
import { plural, type Violation } from "./violation.ts";

interface Rule {
  /** The instructions that may have it; any if absent. */
  readonly on?: readonly Opcode[];
  /** Whether the result must be a pointer. */
  readonly pointer?: true;
  /** What is wrong with the node, wherever it stands. */
  readonly node?: (node: MetadataNode) => Violation;
  /** What is wrong with the node on this instruction. */
  readonly placed?: (node: MetadataNode, instruction: Instruction) => Violation;
}

const CALLS: readonly Opcode[] = ["call", "invoke", "callbr"];
const ACCESSES: readonly Opcode[] = ["load", "store", "atomicrmw", "cmpxchg"];
const CAPTURED = ["address_is_null", "address", "read_provenance", "provenance"];
const MAX_ALIGNMENT = 1n << 32n;
const MAX_PROFILE_KIND = 2;

const isString = (field: MetadataField | undefined): boolean => typeof field === "string";
const isInteger = (field: MetadataField | undefined): boolean => integerIn(field) !== undefined;

/** A rule for a node, from what it must be like and a test of its fields. */
const shape =
  (wanted: string, test: (fields: readonly MetadataField[]) => unknown) =>
  (node: MetadataNode): Violation =>
    !test(node.fields) && `must be ${wanted}`;

const empty = shape("empty", (fields) => fields.length === 0);
const byteCount = shape("one i64", (fields) => fields.length === 1 && integerIn(fields[0], 64));

/** The rule of a list of half-open ranges, which may wrap around. */
export function rangeViolation({ fields }: MetadataNode, type: Type, mayBeFull = false): Violation {
  const bounds = fields.map((field) => integerIn(field));
  if (bounds.length === 0 || bounds.length % 2 !== 0 || bounds.some((bound) => bound?.type !== type)) {
    return `must hold pairs of ${type}`;
  }
  const values = bounds.map((bound) => bound?.signed ?? 0n);
  const distance = (from: bigint, to: bigint): bigint => BigInt.asUintN(bounds[0]?.type.bits ?? 0, to - from);
  const reaches = (pair: number, other: number): boolean =>
    distance(values[pair], values[other]) <= distance(values[pair], values[pair + 1]);
  for (let pair = 0; pair < values.length; pair += 2) {
    if (values[pair] === values[pair + 1] && !(mayBeFull && values[pair] === -1n)) return "has an empty or full range";
    if (pair > 0 && values[pair] <= values[pair - 2]) return "must list its ranges in ascending order";
    const before = (pair === 0 ? values.length : pair) - 2;
    if (before !== pair && (reaches(before, pair) || reaches(pair, before))) return "has ranges that overlap or touch";
  }
  return undefined;
}

/** Scopes and their domains start with themselves or a name, and may end in a description. */
function isIdentified(node: MetadataField, length: number): node is MetadataNode {
  if (!isNode(node) || !(node.fields[0] === node || isString(node.fields[0]))) return false;
  return node.fields.length === length || (node.fields.length === length + 1 && isString(node.fields[length]));
}

export const scopeListViolation = shape(
  "a list of scopes such as !{!self, !domain}, with domains such as !{!self}",
  (scopes) => scopes.every((scope) => isIdentified(scope, 2) && isIdentified(scope.fields[1], 1)),
);

const isAccessGroup = (node: MetadataField): boolean => isNode(node) && node.distinct && node.fields.length === 0;
const isCallStack = (fields: readonly MetadataField[]): boolean => fields.length > 0 && fields.every(isInteger);
const isStringPair = (fields: readonly MetadataField[]): boolean => fields.length === 2 && fields.every(isString);

function isAllocationProfile(node: MetadataField): boolean {
  if (!isNode(node)) return false;
  const [stack, tag, ...sizes] = node.fields;
  const isSize = (size: MetadataField): boolean => isNode(size) && size.fields.length === 2 && isCallStack(size.fields);
  return isNode(stack) && isCallStack(stack.fields) && isString(tag) && sizes.every(isSize);
}

function isGeneralizedType(node: MetadataField): boolean {
  const [offset, name, extra] = isNode(node) ? node.fields : [];
  return (
    integerIn(offset)?.raw === 0 && typeof name === "string" && name.endsWith(".generalized") && extra === undefined
  );
}

/** How many weights an instruction may have. */
function weightCounts(instruction: Instruction): number[] {
  const { opcode } = instruction;
  if (opcode === "invoke") return [1, 2];
  if (opcode === "call" || opcode === "select") return [opcode === "call" ? 1 : 2];
  return ["br", "switch", "indirectbr", "callbr"].includes(opcode) ? [instruction.successors.length] : [];
}

function profileViolation({ fields }: MetadataNode, instruction: Instruction): Violation {
  const [kind, ...rest] = fields;
  if (kind === "VP") {
    const profiled = integerIn(rest[0]);
    const isValid = profiled !== undefined && profiled.unsigned <= MAX_PROFILE_KIND && rest.length % 2 === 0;
    if (!isValid) return 'must hold a kind, a total and pairs after "VP"';
    return profiled.raw !== MAX_PROFILE_KIND && !instruction.isCall && "with this kind of value profile is for calls";
  }
  if (kind !== "branch_weights" && kind !== "unknown") return 'must start with "branch_weights", "VP" or "unknown"';
  const counts = weightCounts(instruction);
  if (counts.length === 0) return `cannot give weights to ${instruction.opcode}`;
  if (kind === "unknown")
    return !(isStringPair(fields) && rest[0] !== "") && 'needs the name of a pass after "unknown"';
  const weights = isString(rest[0]) ? rest.slice(1) : rest;
  const isValid = counts.includes(weights.length) && weights.every(isInteger);
  return !isValid && `needs ${plural(counts[counts.length - 1], "integer weight")} here`;
}

function accuracyViolation({ fields }: MetadataNode, { type }: Instruction): Violation {
  if (scalarOf(type).kind !== "float") return "needs a floating-point result";
  const accuracy = fields.length === 1 && fields[0] instanceof ValueMetadata ? fields[0].value : undefined;
  const isValid = accuracy instanceof ConstantFloat && accuracy.type === float && accuracy.value > 0;
  return !(isValid && Number.isFinite(accuracy.value)) && "must be one positive float";
}

const rules = lazy(
  () =>
    new Map<string, Rule>(
      Object.entries({
        range: { on: ["load", "call", "invoke"], placed: (node, { type }) => rangeViolation(node, scalarOf(type)) },
        "noalias.addrspace": { on: [...ACCESSES, "call"], node: (node) => rangeViolation(node, i32) },
        "invariant.group": { on: ["load", "store"] },
        nonnull: { on: ["load"], pointer: true, node: empty },
        nofree: { on: ["inttoptr"], pointer: true, node: empty },
        dereferenceable: { on: ["load", "inttoptr"], pointer: true, node: byteCount },
        dereferenceable_or_null: { on: ["load", "inttoptr"], pointer: true, node: byteCount },
        align: {
          on: ["load"],
          pointer: true,
          node: shape("one i64 that is a power of two, up to 2^32", (fields) => {
            const align = integerIn(fields[0], 64)?.unsigned ?? 0n;
            return fields.length === 1 && isPowerOfTwo(align) && align <= MAX_ALIGNMENT;
          }),
        },
        fpmath: { placed: accuracyViolation },
        prof: { placed: profileViolation },
        tbaa: { on: [...ACCESSES, "call", "va_arg"], node: accessTagViolation },
        noalias: { node: scopeListViolation },
        "alias.scope": { node: scopeListViolation },
        "llvm.access.group": {
          node: (node) => !node.fields.every(isAccessGroup) && "must be an empty distinct node, or a list of them",
        },
        annotation: {
          node: shape(
            "one or more strings, or tuples of strings",
            (fields) =>
              fields.length > 0 && fields.every((it) => isString(it) || (isNode(it) && it.fields.every(isString))),
          ),
        },
        memprof: {
          on: CALLS,
          node: shape(
            'a list such as !{!{!stack, !"cold"}}',
            (fields) => fields.length > 0 && fields.every(isAllocationProfile),
          ),
        },
        callsite: { on: CALLS, node: shape("one or more integers", isCallStack) },
        callee_type: {
          on: CALLS,
          node: shape("a list of generalized types", (fields) => fields.every(isGeneralizedType)),
        },
        alloc_token: {
          on: CALLS,
          node: shape(
            "a string and an integer",
            (fields) => fields.length === 2 && isString(fields[0]) && isInteger(fields[1]),
          ),
        },
        mmra: {
          on: [...ACCESSES, "fence", ...CALLS],
          node: shape(
            "a pair of strings, or a list of them",
            (fields) => isStringPair(fields) || fields.every((tag) => isNode(tag) && isStringPair(tag.fields)),
          ),
        },
        captures: {
          on: ["store"],
          node: shape(
            `one or more of ${CAPTURED.join(", ")}`,
            (fields) => fields.length > 0 && fields.every((field) => CAPTURED.includes(field as string)),
          ),
          placed: (_, store) => store.operand(0).type.kind !== "pointer" && "is for stores of pointers",
        },
      } satisfies Record<string, Rule>),
    ),
);

/** The attachments that go, or lose their locations, when debug info is dropped. */
const DEBUG_KINDS = ["llvm.loop", "heapallocsite", "DIAssignID"];

function ruleViolation(
  checker: Checker,
  instruction: Instruction,
  kind: string,
  node: MetadataNode,
  rule: Rule,
): Violation {
  if (rule.on?.includes(instruction.opcode) === false)
    return `is for ${rule.on.join(", ")}; not for ${instruction.opcode}`;
  if (rule.pointer && instruction.type.kind !== "pointer") return `needs the result to be a pointer`;
  const placed = rule.placed?.(node, instruction);
  if (placed || rule.node === undefined) return placed;
  const seen = checker.seenAttachments.get(kind) ?? new Set();
  if (seen.has(node)) return undefined;
  checker.seenAttachments.set(kind, seen.add(node));
  return rule.node(node);
}

export function checkAttachments(checker: Checker, instruction: Instruction): void {
  for (const { kind, node } of instruction.attachments) {
    const rule = rules().get(kind);
    const violation = rule && ruleViolation(checker, instruction, kind, node, rule);
    if (violation) checker.error(instruction, `!${kind} ${violation}`);
    (DEBUG_KINDS.includes(kind) ? checker.roots.debug : checker.roots.attached).push(node);
  }
}

// How the functions of a header are called on one target, as data that can be printed as JSON or as a table.

import { classifyForModule } from "../../abi/classify.ts";
import { symbolOf } from "../../abi/conventions.ts";
import { dataLayoutOf } from "../../abi/ir-types.ts";
import type { Passing } from "../../abi/passing.ts";
import { type IrRange, lowerPrototype } from "../../abi/prototype.ts";
import type { CFunctionDeclaration } from "../../c/header.ts";
import { alignOf, recordLayout, sizeOf } from "../../c/layout.ts";
import { spell } from "../../c/spell.ts";
import { type CRecordDefinition, type CRecordType, type CType, isRecord } from "../../c/types.ts";
import { IrsmithError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { type Difference, knownDifferences } from "./differences.ts";
import { SlotSpeller } from "./ir-text.ts";
import { type Location, locate } from "./locations.ts";
import { inOneLine, whyUnusable } from "./unusable.ts";

export interface AbiReport {
  readonly target: string;
  readonly triple: string;
  readonly dataLayout: string;
  readonly functions: readonly (FunctionReport | UnusableReport)[];
  /** The structs and unions, each after those that it holds. */
  readonly records: readonly RecordReport[];
}

export interface FunctionReport {
  readonly name: string;
  readonly declaration: string;
  /** The name in IR. */
  readonly symbol: string;
  readonly callingConvention: string;
  readonly variadic: boolean;
  /** The IR signature, as it would follow `declare`. */
  readonly ir: string;
  readonly result: ValueReport;
  readonly params: readonly ValueReport[];
  readonly warnings: readonly Difference[];
}

/** A function that cannot be called on this target. */
export interface UnusableReport {
  readonly name: string;
  readonly declaration: string;
  readonly error: string;
}

export interface ValueReport {
  readonly name?: string;
  readonly type: string;
  /** The name of its entry in `records`. */
  readonly record?: string;
  readonly size: number;
  readonly align: number;
  readonly kind: Passing["kind"];
  /** The IR arguments or result that carry it, with their attributes. */
  readonly ir: readonly string[];
  /** For a value in pieces or coerced: the byte at which each entry of `ir` starts, or null for mere padding. */
  readonly offsets?: readonly (number | null)[];
  readonly location: string;
  /** Where its part on the stack starts, in bytes from the stack pointer at the call instruction. */
  readonly stackOffset?: number;
  readonly reason: string;
}

export interface RecordReport {
  readonly name: string;
  readonly kind: CRecordType["kind"];
  readonly size: number;
  readonly align: number;
  readonly fields: readonly FieldReport[];
  readonly padding: readonly Span[];
}

export interface Span {
  readonly offsetBits: number;
  readonly sizeBits: number;
}

export interface FieldReport extends Span {
  readonly name?: string;
  readonly type: string;
  readonly record?: string;
  readonly offset: number;
  readonly bitField: boolean;
}

/**
 * Reports on some functions, the records that they pass or point to, and any `types` beside. Its IR can be pasted into
 * any module, unless `structNames` asks for `%struct.point` in place of the struct's members.
 */
export function reportAbi(
  functions: readonly CFunctionDeclaration[],
  types: readonly CType[],
  target: Target,
  { structNames = false } = {},
): AbiReport {
  const records = new Records(target);
  const speller = new SlotSpeller(target, structNames);
  const reports = functions.map((declaration): FunctionReport | UnusableReport => {
    const text = spell(declaration.type, declaration.name);
    try {
      return reportFunction(declaration, text, records, speller, target);
    } catch (error) {
      return { name: declaration.name, declaration: text, error: inOneLine(whyUnusable(declaration, error)) };
    }
  });
  for (const type of types) records.addIfKnown(type);
  const { name, triple, dataLayout } = target;
  return { target: name, triple, dataLayout, functions: reports, records: records.reports };
}

function reportFunction(
  declared: CFunctionDeclaration,
  declaration: string,
  records: Records,
  speller: SlotSpeller,
  target: Target,
): FunctionReport {
  const { name, type, error } = declared;
  if (error) throw error;
  const classification = classifyForModule(type, target);
  const locations = locate(classification, target);
  const prototype = lowerPrototype(classification, target);
  const slots = prototype.params.map((slot) => speller.slot(slot));
  const carriers = ({ first, count, padding, objectSize }: IrRange): string[] => [
    ...slots.slice(padding ?? first, first + count),
    ...(objectSize ? carriers(objectSize) : []),
  ];

  const value = (written: CType, passing: Passing, ir: string[], location: Location) => {
    const isVoid = written.kind === "void";
    if (written.kind === "pointer") records.addIfKnown(written.pointee);
    return {
      type: spell(written),
      record: isRecord(written) ? records.add(written) : undefined,
      size: isVoid ? 0 : sizeOf(passing.type, target),
      align: isVoid ? 1 : alignOf(passing.type, target),
      kind: passing.kind,
      ir,
      offsets: partOffsets(passing, target),
      location: location.text,
      stackOffset: location.stackOffset,
      reason: passing.reason,
    };
  };
  const direct = prototype.result.type.kind === "void" ? [] : [speller.slot(prototype.result)];
  const returned = prototype.sret === undefined ? direct : [slots[prototype.sret]];
  const result = value(type.returns, classification.result, returned, locations.result);
  const params = type.params.map((param, index) => {
    const passing = classification.args[index];
    return {
      name: param.name,
      ...value(param.type, passing, carriers(prototype.ranges[index]), locations.args[index]),
    };
  });

  const { callingConvention, variadic } = classification;
  const symbol = symbolOf(declared, target);
  const ir = speller.signature(symbol, prototype);
  const warnings = knownDifferences(type, target);
  return { name, declaration, symbol, callingConvention, variadic, ir, result, params, warnings };
}

function partOffsets(passing: Passing, target: Target): (number | null)[] | undefined {
  if (passing.kind === "expand" && passing.padding) return [null, ...passing.parts.map((part) => part.offset)];
  if ("parts" in passing) return passing.parts.map((part) => part.offset);
  if (passing.kind !== "direct" || !(isRecord(passing.type) || passing.type.kind === "complex")) return undefined;
  const { irType, offset, flatten } = passing;
  if (!flatten || irType.kind !== "struct") return [offset];
  return irType.parts.map((_, index) => offset + dataLayoutOf(target).offsetOf(irType, index));
}

/** The records met so far, each under a name of its own. */
class Records {
  readonly reports: RecordReport[] = [];
  private readonly names = new Map<CRecordDefinition, string>();
  private readonly uses = new Map<string, number>();
  private readonly target: Target;

  constructor(target: Target) {
    this.target = target;
  }

  /** Adds a type if it is a record that can be laid out. Pointers to other records are no error. */
  addIfKnown(type: CType): void {
    try {
      if (isRecord(type) && type.definition.fields) this.add(type);
    } catch (error) {
      if (!(error instanceof IrsmithError)) throw error;
    }
  }

  /** Adds a record and those that it holds, and gives its name. `path` names one that has no tag or typedef. */
  add(record: CRecordType, path = spell(record)): string {
    const { kind, definition, typedefName } = record;
    const known = this.names.get(definition);
    if (known !== undefined) return known;
    const { size, align, fields } = recordLayout(record, this.target);
    const wanted = definition.tag === undefined ? (typedefName ?? path) : `${kind} ${definition.tag}`;
    const uses = (this.uses.get(wanted) ?? 0) + 1;
    const name = uses === 1 ? wanted : `${wanted} #${uses}`;
    this.uses.set(wanted, uses);
    this.names.set(definition, name);

    const reports = fields.map(({ name: member, type, offset, offsetBits, sizeBits, bits }, index) => {
      const held = innermost(type);
      const inner = isRecord(held) ? this.add(held, `${name}.${member ?? index}`) : undefined;
      return {
        name: member,
        type: spell(type),
        record: inner,
        offset,
        offsetBits,
        sizeBits,
        bitField: bits !== undefined,
      };
    });
    this.reports.push({ name, kind, size, align, fields: reports, padding: gaps(reports, size * 8) });
    return name;
  }
}

function gaps(fields: readonly Span[], sizeBits: number): Span[] {
  const found: Span[] = [];
  let end = 0;
  for (const field of [...fields.filter((span) => span.sizeBits > 0), { offsetBits: sizeBits, sizeBits: 0 }]) {
    if (field.offsetBits > end) found.push({ offsetBits: end, sizeBits: field.offsetBits - end });
    end = Math.max(end, field.offsetBits + field.sizeBits);
  }
  return found;
}

function innermost(type: CType): CType {
  let inner = type;
  while (inner.kind === "array" || inner.kind === "atomic")
    inner = inner.kind === "array" ? inner.element : inner.value;
  return inner;
}

// Maps C types to IR types. They match Clang's, member for member: the x86-64 convention uses a record's IR type to
// choose the type that it is passed as, so different padding or bit-field storage would change prototypes.
import { type CRecordLayout, recordLayout, sizeOf } from "../c/layout.ts";
import { floatFormat, integerBits, resolveType } from "../c/resolve.ts";
import { type CField, type CRecordDefinition, type CRecordType, type CType, isInteger } from "../c/types.ts";
import { arrayType, namedStruct, structType, vectorType } from "../ir/compound-types.ts";
import { DataLayout } from "../ir/data-layout.ts";
import { floatTypes, i8, intType, ptr, type StructType, type Type, voidType } from "../ir/types.ts";
import { alignTo } from "../support/alignment.ts";
import type { Target } from "../target/target.ts";
import type { PassingPart } from "./passing.ts";
import { type Homogeneous, isUnnamedBitField, recordTest } from "./shapes.ts";

interface TargetTypes {
  readonly layout: DataLayout;
  readonly records: WeakMap<CRecordDefinition, StructType>;
}

const targetTypes = new WeakMap<Target, TargetTypes>();

function typesOf(target: Target): TargetTypes {
  let types = targetTypes.get(target);
  if (!types) {
    types = { layout: new DataLayout(target.dataLayout), records: new WeakMap() };
    targetTypes.set(target, types);
  }
  return types;
}

/** The target's data layout, read once. */
export function dataLayoutOf(target: Target): DataLayout {
  return typesOf(target).layout;
}

/** The IR type of a C value in a register: `i1` for `_Bool` and `i7` for `_BitInt(7)`, else as in memory. */
export function valueType(type: CType, target: Target): Type {
  if (type.kind === "void") return voidType;
  return isInteger(type) ? intType(integerBits(type, target)) : memoryType(type, target);
}

/** The IR type of a C object. Its size is the object's, but its alignment need not be. */
export function memoryType(written: CType, target: Target): Type {
  const type = resolveType(written, target);
  switch (type.kind) {
    case "pointer":
      return ptr;
    case "float":
      if (type.name === "__fp16" && target.abi.holdsFp16AsInteger) return intType(16);
      return floatTypes[floatFormat(type, target)];
    case "complex": {
      const part = valueType(type.element, target);
      return structType([part, part]);
    }
    case "vector":
      return vectorType(valueType(type.element, target), type.length);
    case "array":
      return arrayType(memoryType(type.element, target), type.length ?? 0);
    case "atomic": {
      const value = memoryType(type.value, target);
      const padding = sizeOf(type, target) - sizeOf(type.value, target);
      return padding === 0 ? value : structType([value, arrayType(i8, padding)]);
    }
    case "struct":
    case "union":
      return recordType(type, target);
    case "bitint": {
      const size = sizeOf(type, target);
      return dataLayoutOf(target).sizeOf(intType(type.bits)) === size ? intType(size * 8) : arrayType(i8, size);
    }
    default:
      return intType(sizeOf(type, target) * 8);
  }
}

export function homogeneousType({ base, count }: Homogeneous, target: Target): Type {
  return arrayType(valueType(base, target), count);
}

export function bytesType(count: number): Type {
  return count === 1 ? i8 : arrayType(i8, count);
}

function recordType(record: CRecordType, target: Target): StructType {
  const { records } = typesOf(target);
  let type = records.get(record.definition);
  if (!type) {
    const layout = recordLayout(record, target);
    const storage = (record.kind === "union" ? unionStorage : structStorage)(record, layout, target);
    const { fields, packed } = withPadding(storage, layout.size, dataLayoutOf(target));
    type = namedStruct(`${record.kind}.${record.definition.tag ?? record.typedefName ?? "anon"}`, fields, { packed });
    records.set(record.definition, type);
  }
  return type;
}

/** Adds the padding that LLVM would not, and packs the struct if LLVM would add any that C does not. */
function withPadding(storage: readonly PassingPart[], size: number, layout: DataLayout) {
  const align = storage.reduce((most, part) => Math.max(most, layout.alignOf(part.irType)), 1);
  const packed = size % align !== 0 || storage.some((part) => part.offset % layout.alignOf(part.irType) !== 0);
  const fields: Type[] = [];
  let end = 0;
  const padTo = (offset: number, naturalAlign: number) => {
    if (offset > alignTo(end, packed ? 1 : naturalAlign)) fields.push(bytesType(offset - end));
  };
  for (const { irType, offset } of storage) {
    // A member's IR type can outgrow its place, as the unit of a packed Microsoft bit-field does.
    if (offset < end || offset + layout.sizeOf(irType) > size) return { fields: [arrayType(i8, size)], packed: false };
    padTo(offset, layout.alignOf(irType));
    fields.push(irType);
    end = offset + layout.sizeOf(irType);
  }
  padTo(size, layout.alignOf(intType(Math.min(align, 1024) * 8)));
  return { fields, packed };
}

const hasNoStorage: (type: CType) => boolean = recordTest((fields) => fields.every(takesNoStorage));

function takesNoStorage(field: CField): boolean {
  return isUnnamedBitField(field) ? field.bits === 0 : hasNoStorage(field.type);
}

/** Whether each bit-field is stored in a whole unit of its declared type. */
function hasMicrosoftBitFields({ definition }: CRecordType, target: Target): boolean {
  const rules = target.dataModel.recordLayout;
  return rules === "microsoft" || (definition.rules ? definition.rules === "ms" : rules === "ms-struct");
}

/** A union is stored as its most aligned member, and among those the first of the largest. */
function unionStorage(record: CRecordType, { fields, size }: CRecordLayout, target: Target): PassingPart[] {
  const layout = dataLayoutOf(target);
  let best: Type | undefined;
  for (const { type, bits } of fields) {
    if (bits === 0) continue;
    const isWhole = bits === undefined || hasMicrosoftBitFields(record, target);
    const candidate = isWhole ? memoryType(type, target) : intType(alignTo(bits, 8));
    const gain = best ? layout.alignOf(candidate) - layout.alignOf(best) : 1;
    if (gain > 0 || (best && gain === 0 && layout.sizeOf(candidate) > layout.sizeOf(best))) best = candidate;
  }
  return best && layout.sizeOf(best) <= size ? [{ irType: best, offset: 0 }] : [];
}

function structStorage(record: CRecordType, layout: CRecordLayout, target: Target): PassingPart[] {
  const { fields } = layout;
  const isMicrosoft = hasMicrosoftBitFields(record, target);
  const storage: PassingPart[] = [];
  let unitEnd = 0;
  for (let index = 0; index < fields.length; ) {
    const field = fields[index];
    if (field.bits && !isMicrosoft) {
      const unit = bitFieldUnit(layout, index, target);
      storage.push({ irType: unit.irType, offset: field.offset });
      index = unit.next;
      continue;
    }
    index++;
    if (takesNoStorage(field) || (field.bits && field.offset < unitEnd)) continue;
    storage.push({ irType: memoryType(field.type, target), offset: field.offset });
    if (field.bits) unitEnd = field.offset + sizeOf(field.type, target);
  }
  return storage;
}

/**
 * The storage for the System V bit-fields from `first` on. Fields that share a byte must share a unit; more join while
 * the unit is an integer that fits a register and ends before the next member.
 */
function bitFieldUnit({ fields, size: recordSize, align }: CRecordLayout, first: number, target: Target) {
  const start = fields[first].offset;
  let best: { irType: Type; next: number } | undefined;
  let next = first;
  do {
    do next++;
    while (next < fields.length && fields[next].offsetBits % 8 !== 0);
    const last = fields[next - 1];
    const size = Math.ceil((last.offsetBits + last.sizeBits) / 8) - start;
    if (best && size > target.dataModel.pointerSize) break;
    const unit = intType(size * 8);
    const [rounded, unitAlign] = [dataLayoutOf(target).sizeOf(unit), dataLayoutOf(target).alignOf(unit)];
    if (target.abi.alignsBitFieldUnits && (unitAlign > align || start % unitAlign !== 0)) {
      return best ?? { irType: rounded === size ? unit : bytesType(size), next };
    }

    let following = next;
    while (following < fields.length && takesNoStorage(fields[following])) following++;
    const limit = fields[following]?.offset ?? recordSize;
    if (start + rounded <= limit) best = { irType: intType(rounded * 8), next };
    best ??= { irType: bytesType(size), next };
  } while (fields[next]?.bits);
  return best;
}

// BPF's "compile once, run everywhere": accesses and queries that the loader adjusts for the running kernel's types.
import { alignAfter } from "../abi/emit/memory.ts";
import { memoryType } from "../abi/ir-types.ts";
import { DebugInfo } from "../build/debug/debug-info.ts";
import type { Module } from "../build/module.ts";
import { c, checkCType } from "../c/constructors.ts";
import { debugTypeOf } from "../c/debug-types.ts";
import { type CFieldLayout, recordLayout } from "../c/layout.ts";
import { findMember, namedMembers } from "../c/members.ts";
import { resolveType } from "../c/resolve.ts";
import { spell } from "../c/spell.ts";
import { type CRecordType, type CType, isInteger, isRecord } from "../c/types.ts";
import { CObject } from "../interop/objects/object.ts";
import { arrayType, structType } from "../ir/compound-types.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type IntegerType, i8, i32, i64, ptr, type StructType, type Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { type BuiltinObject, type Cell, cellOf } from "./cell.ts";
import { type BuiltinConstant, describe, type Site } from "./site.ts";
import { type Availability, row } from "./table.ts";

type Int = Value<IntegerType>;
type Query<Names extends readonly string[]> = Names[number] | BuiltinConstant;

/** Each list is in the order of Clang's flags. */
const FIELD_QUERIES = ["byte_offset", "byte_size", "exists", "signed", "lshift_u64", "rshift_u64"] as const;
const TYPE_QUERIES = ["exists", "size", "matches"] as const;
const ENUM_QUERIES = ["exists", "value"] as const;
const ID_QUERIES = ["local", "target"] as const;

const ON_BPF: Availability = { only: { bpf: [] } };
const listed = (names: readonly string[]) => names.map((name) => `\`"${name}"\``).join(", ");

/** Queries differ only in their metadata, so each gets a number that keeps the optimiser from merging them. */
const queryCounts = new WeakMap<Module, number>();

function checkDebugInfo(site: Site, debug: DebugInfo): void {
  if (!(debug instanceof DebugInfo) || debug.module !== site.b.module) {
    site.fail(`it takes the module's DebugInfo after the builder, not ${describe(debug)}`);
  }
  if (site.b.function.getMetadata("dbg") === undefined) {
    site.fail("LLVM writes no relocations for a function without debug info. Call debug.function first");
  }
}

function about<T extends Instruction>(call: T, debug: DebugInfo, type: CType): T {
  call.setMetadata("llvm.preserve.access.index", debugTypeOf(debug, type).node);
  return call;
}

function queryType(site: Site, debug: DebugInfo, type: CType, name: string, returns: IntegerType, args: Value[]): Int {
  const { module } = site.b;
  const count = queryCounts.get(module) ?? 0;
  queryCounts.set(module, count + 1);
  return about(site.targetIntrinsic(`bpf.${name}`, returns, [i32.const(count), ...args]), debug, type);
}

function checkNamed(site: Site, type: CType): void {
  const tag = "definition" in type ? type.definition.tag : undefined;
  if ((tag ?? type.typedefName) !== undefined) return;
  site.fail(`the loader finds types by name, so '${spell(type)}' must be a typedef or have a tag`);
}

interface Access {
  readonly address: Value;
  readonly type: CType;
  /** The member that was reached last, unless an element was. */
  readonly member?: { readonly field: CFieldLayout; readonly holder: Type };
}

function step(site: Site, kind: string, address: Value, indices: number[], elementtype?: Type): Instruction {
  const args = [address, ...indices.map((index) => i32.const(index))];
  return site.b.intrinsic(`preserve.${kind}.access.index`, args, { attributes: { params: [{ elementtype }] } });
}

/** The IR struct and its field through which a member is addressed if the relocation is dropped. */
function irField({ b, target }: Site, record: CRecordType, { offset, bits }: CFieldLayout): [StructType, number] {
  const type = memoryType(record, target) as StructType;
  const offsets = type.fields.map((_, index) => b.module.dataLayout.offsetOf(type, index));
  const index = bits === undefined ? offsets.indexOf(offset) : offsets.filter((start) => start <= offset).length - 1;
  return index >= 0 ? [type, index] : [structType([arrayType(i8, offset), arrayType(i8, 0)]), 1];
}

function accessMember(site: Site, debug: DebugInfo, from: Access, name: string): Access {
  const { target } = site;
  const record = from.type as CRecordType;
  // Debug info leaves out unnamed bit-fields, and so do its indices.
  const fields = recordLayout(record, target).fields.filter(
    (field) => field.name !== undefined || field.bits === undefined,
  );
  const holdsName = ({ name: own, type }: CFieldLayout) =>
    own === undefined ? isRecord(type) && namedMembers(type, target).has(name) : own === name;
  const index = fields.findIndex(holdsName);
  const field = fields[index];
  const [holder, irIndex] = irField(site, record, field);
  // Only the struct form tells LLVM the alignment that it needs for a bit-field.
  const call =
    record.kind === "union" && field.bits === undefined
      ? step(site, "union", from.address, [index])
      : step(site, "struct", from.address, [irIndex, index], holder);
  // Clang looks through a typedef for a bit-field. A record with no tag keeps it, as its only name for the loader.
  const isByTag = field.bits !== undefined && record.definition.tag !== undefined;
  const subject = isByTag ? { ...record, typedefName: undefined } : record;
  const reached = { address: about(call, debug, subject), type: field.type, member: { field, holder } };
  return field.name === undefined ? accessMember(site, debug, reached, name) : reached;
}

/** Follows a path from an object. One that starts with a subscript may treat the object as the first of many. */
function access(
  site: Site,
  debug: DebugInfo,
  object: BuiltinObject,
  path: string,
): Access & { cell: Cell; found: CFieldLayout } {
  checkDebugInfo(site, debug);
  const cell = cellOf(site, object, "the object");
  const root = cell.cType ?? site.fail("the object must have a C type, to which the relocation can refer");
  if (cell.address.type !== ptr) site.fail(`the address must be a ptr, but is ${cell.address.type}`);
  const isPointerStep = String(path).startsWith("[") && root.kind !== "array";
  const found = memberAt(site, isPointerStep ? c.array(root) : root, path);
  let at: Access = { address: cell.address, type: root };
  for (const { 0: text, index: position } of path.matchAll(/[^.[\]]+|\[\d+\]/g)) {
    if (!text.startsWith("[")) {
      at = accessMember(site, debug, at, text);
      continue;
    }
    const isPointer = isPointerStep && position === 0;
    const { type } = at;
    const call = step(
      site,
      "array",
      at.address,
      [Number(!isPointer), Number(text.slice(1, -1))],
      memoryType(type, site.target),
    );
    const element = !isPointer && type.kind === "array" ? type.element : type;
    at = { address: about(call, debug, isPointer ? c.pointer(type) : type), type: element };
  }
  return { ...at, cell, found };
}

function memberAt(site: Site, type: CType, path: string): CFieldLayout {
  try {
    return findMember(type, path, site.target);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return site.fail(error.message.replace(/\.$/, ""));
  }
}

/** Refuses the queries on which LLVM's BPF pass ends with a fatal error. */
function checkFieldQuery(site: Site, query: string, { member }: Access, { type, sizeBits }: CFieldLayout): void {
  if (query === "signed" && !isInteger(resolveType(type, site.target))) site.fail(`'${spell(type)}' has no sign`);
  if (query.endsWith("_u64") && sizeBits > 64) site.fail(`'${spell(type)}' does not fit 64 bits, so it has no shifts`);
  if (member?.field.bits === undefined || !["byte_offset", "byte_size", "lshift_u64"].includes(query)) return;
  const unitBits = 8 * Math.min(8, site.b.module.dataLayout.alignOf(member.holder));
  if ((member.field.offsetBits % unitBits) + member.field.bits > unitBits) {
    site.unsupported(`LLVM reads this record in units of ${unitBits} bits, and the bit-field lies in two of them`);
  }
}

export const BPF = {
  preserve_access_index: row({
    ...ON_BPF,
    params: ["debug", "object", "path"],
    does: 'The member at a path such as `"inner.items[2]"`, as a C object whose offset is relocated.',
    emit(site, debug: DebugInfo, object: BuiltinObject, path: string): CObject {
      const { address, cell, found } = access(site, debug, object, path);
      if (found.bits !== undefined)
        site.fail(`'${path}' is a bit-field, which may move within its bytes. Use preserve_field_info`);
      return new CObject(site.b, found.type, {
        address,
        align: alignAfter(cell.align, found.offset),
        volatile: cell.volatile,
      });
    },
  }),
  preserve_field_info: row({
    ...ON_BPF,
    params: ["debug", "object", "path", "query"],
    does: `An \`i32\` about a member: ${listed(FIELD_QUERIES)}.`,
    emit(site, debug: DebugInfo, object: BuiltinObject, path: string, query: Query<typeof FIELD_QUERIES>): Int {
      const flag = site.choice(query, "the query", FIELD_QUERIES);
      const reached = access(site, debug, object, path);
      if (/^(\[\d+\])+$/.test(path)) site.fail(`'${path}' names no member of a struct or union`);
      checkFieldQuery(site, FIELD_QUERIES[flag], reached, reached.found);
      return site.targetIntrinsic("bpf.preserve.field.info.p0", i32, [reached.address, i64.const(flag)]);
    },
  }),
  preserve_type_info: row({
    ...ON_BPF,
    params: ["debug", "type", "query"],
    does: `An \`i32\` about a named C type: ${listed(TYPE_QUERIES)}.`,
    emit(site, debug: DebugInfo, type: CType, query: Query<typeof TYPE_QUERIES>): Int {
      checkDebugInfo(site, debug);
      checkNamed(site, checkCType(site.name, type));
      return queryType(site, debug, type, "preserve.type.info", i32, [
        i64.const(site.choice(query, "the query", TYPE_QUERIES)),
      ]);
    },
  }),
  preserve_enum_value: row({
    ...ON_BPF,
    params: ["debug", "type", "enumerator", "query"],
    does: `An \`i64\` about a constant of an enum: ${listed(ENUM_QUERIES)}.`,
    emit(site: Site, debug: DebugInfo, type: CType, enumerator: string, query: Query<typeof ENUM_QUERIES>): Int {
      checkDebugInfo(site, debug);
      checkCType(site.name, type);
      const constants = type.kind === "enum" ? type.definition.constants : undefined;
      if (constants === undefined) site.fail(`the type must be a complete enum, but is '${spell(type)}'`);
      const value = constants.get(enumerator);
      if (value === undefined) {
        site.fail(
          `'${spell(type)}' has no '${enumerator}'${didYouMean(String(enumerator), constants.keys()).replace(" ", ". ")}`,
        );
      }
      const flag = i64.const(site.choice(query, "the query", ENUM_QUERIES));
      const text = site.b.cString(`${enumerator}:${BigInt.asIntN(64, value)}`);
      return queryType(site, debug, type, "preserve.enum.value", i64, [text, flag]);
    },
  }),
  btf_type_id: row({
    ...ON_BPF,
    params: ["debug", "type", "query"],
    does: `A C type's BTF number, as an \`i64\`, in the program or the kernel: ${listed(ID_QUERIES)}.`,
    emit(site, debug: DebugInfo, type: CType, query: Query<typeof ID_QUERIES>): Int {
      checkDebugInfo(site, debug);
      checkCType(site.name, type);
      const flag = site.choice(query, "the query", ID_QUERIES);
      const isBasic = ["bool", "integer", "float"].includes(type.kind);
      if (ID_QUERIES[flag] === "target" && !isBasic) checkNamed(site, type);
      return queryType(site, debug, type, "btf.type.id", i64, [i64.const(flag)]);
    },
  }),
};

// What each kind of object of the IR consists of. Its other fields are links, indexes and caches. A test fails on a field
// that is neither read for a fingerprint nor in the test's list of those, since missing one would let stale code through.

import { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import {
  ConstantAggregate,
  ConstantData,
  ConstantFloat,
  ConstantInt,
  ConstantMarker,
  ConstantSplat,
} from "../../ir/constants.ts";
import { Argument, IRFunction } from "../../ir/function.ts";
import { GlobalObject, type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import { InlineAsm } from "../../ir/inline-asm.ts";
import { Extras } from "../../ir/instruction.ts";
import { AttachmentObject, DebugRecordObject, MetadataNode, MetadataValue, ValueMetadata } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import {
  ArrayType,
  FloatType,
  FunctionType,
  IntegerType,
  PointerType,
  SpecialType,
  StructType,
  TargetType,
  VectorType,
} from "../../ir/types.ts";
import { lazy } from "../../support/lazy.ts";

type Reader = (object: never) => unknown[];

const row = <T>(type: { prototype: T }, read: (object: T) => unknown[]): [unknown, Reader] => [type, read];

/** By class. The first part tells the class. */
const readers = lazy(
  () =>
    new Map([
      row(SpecialType, (it) => [it.kind]),
      row(IntegerType, (it) => [it.kind, it.bits]),
      row(FloatType, (it) => ["format", it.format]),
      row(PointerType, (it) => [it.kind, it.addressSpace]),
      row(ArrayType, (it) => [it.kind, it.element, it.exactLength]),
      row(VectorType, (it) => [it.kind, it.element, it.length, it.scalable]),
      row(StructType, (it) => [it.kind, it.name, it.fields, it.packed, it.opaque]),
      row(FunctionType, (it) => ["signature", it.parts, it.variadic]),
      row(TargetType, (it) => [it.kind, it.name, it.types, it.integers]),
      row(ConstantInt, (it) => [it.kind, it.type, it.raw]),
      row(ConstantFloat, (it) => [it.kind, it.type, it.bits]),
      row(ConstantMarker, (it) => [it.kind, it.type]),
      row(ConstantData, (it) => [it.kind, it.type, it.bytes]),
      row(ConstantAggregate, (it) => [it.kind, it.type, it.operands]),
      row(ConstantSplat, (it) => [it.kind, it.type, it.operands]),
      row(ConstantExpression, (it) => [it.kind, it.type, it.operands, it.opcode, it.bits, it.elementType, it.inRange]),
      row(InlineAsm, (it) => [it.kind, it.type, it.functionType, it.code, it.constraints, it.options]),
      row(Argument, (it) => [it.kind, it.function, it.index, it.type]),
      row(MetadataNode, (it) => ["node", it.kind, it.distinct, it.fields]),
      row(MetadataValue, (it) => ["metadata operand", it.metadata]),
      row(ValueMetadata, (it) => ["value as metadata", it.value]),
      row(AttachmentObject, (it) => ["attachment", it.kind, it.node]),
      row(DebugRecordObject, (it) => ["debug record", it.kind, it.operands]),
      row(Extras, (it) => ["extras", it.location, it.attachments, it.debugRecords, it.syncScope]),
      row(AttributeSet, (it) => ["attributes", it.entries.map(({ name, info, value }) => [name, info?.code, value])]),
      row(AttributeList, (it) => ["attribute list", it.function, it.result, it.params]),
    ]),
);

/** The parts of anything but a global, a block or an instruction. Bytes are left to the caller. */
export function partsOf(object: object): unknown[] {
  const read = readers().get(object.constructor);
  if (read !== undefined) return read(object as never);
  if (object.constructor === Object) return ["record", Object.keys(object), Object.values(object)];
  if (object instanceof Map || Array.isArray(object)) return ["list", [...object]];
  if (object instanceof Uint8Array) return ["bytes", object.length];
  // Another class may keep its state where we cannot see it, so it is taken to differ from everything.
  return ["unknown", Math.random()];
}

/** What a declaration of a global takes from it, apart from the name. */
export function propertiesOf(it: GlobalValue): unknown[] {
  const list: unknown[] = [it.kind, it.type, it.valueType, it.linkage, it.visibility, it.dllStorage];
  list.push(it.threadLocal, it.unnamedAddr, it.dsoLocal, it.partition);
  if (it instanceof GlobalObject) list.push(it.section, it.align);
  // The declaration of an alias has the convention of what it leads to.
  else list.push(it.held);
  if (it instanceof IRFunction) list.push(it.callingConvention, it.gc, it.preferredAlign, it.attributes, it.released);
  else if (it instanceof GlobalVariable)
    list.push(it.constant, it.externallyInitialized, it.codeModel, it.sanitizers, it.attributes);
  return list;
}

/** The rest of a global, apart from a function's blocks. */
export function contentsOf(it: GlobalValue): unknown[] {
  const names = it instanceof IRFunction ? it.params.map(({ name }) => name) : null;
  return [it.held, it.attachments, it instanceof GlobalObject ? it.comdat : null, names];
}

export function headerOf(it: IRModule): unknown[] {
  const { name, sourceFilename, triple, statedLayout, workingLayout, assembly, assemblyTargets, namedMetadata } = it;
  return [name, sourceFilename, triple, statedLayout, String(workingLayout), assembly, assemblyTargets, namedMetadata];
}

import { UsageError } from "../support/errors.ts";
import { AttributeList, AttributeSet } from "./attributes.ts";
import { Block } from "./block.ts";
import type { CallSite } from "./call-site.ts";
import { ConstantExpression } from "./constant-expression.ts";
import { CompoundConstant, ConstantAggregate, ConstantMarker, ConstantSplat } from "./constants.ts";
import { Argument, IRFunction } from "./function.ts";
import { GlobalAlias, GlobalIFunc, GlobalObject, GlobalValue, GlobalVariable } from "./globals.ts";
import { InlineAsm } from "./inline-asm.ts";
import { type Detail, Instruction } from "./instruction.ts";
import {
  type Attachment,
  AttachmentObject,
  type DebugRecord,
  DebugRecordObject,
  type Metadata,
  type MetadataField,
  MetadataNode,
  MetadataValue,
  ValueMetadata,
} from "./metadata.ts";
import type { IRModule } from "./module.ts";
import { flattenRecords } from "./record-list.ts";
import { spellName } from "./spelling.ts";
import { type FunctionType, type Type, TypeBase } from "./types.ts";
import type { Value } from "./value.ts";

/** How what one module refers to is found in another. */
export interface Correspondence {
  type(type: Type): Type;
  /** Undefined for a global that is left behind, which only metadata may refer to. */
  global(global: GlobalValue): Value | undefined;
  /** What to use in place of the copy of a compound constant. */
  constant?(copy: CompoundConstant): Value;
  /** What to copy in place of the fields of a distinct node. */
  fields?(original: MetadataNode): MetadataField[];
}

const GLOBAL_CLASSES = { variable: GlobalVariable, alias: GlobalAlias, ifunc: GlobalIFunc };

/** Copies globals, with their bodies and metadata, into another module. The originals are only read. */
export class Copier {
  private readonly destination: IRModule;
  private readonly find: Correspondence;
  private readonly constants = new Map<Value, Value | undefined>();
  private readonly blocks = new Map<Block, Block>();
  private locals = new Map<Value, Value>();
  private readonly nodes = new Map<MetadataNode, MetadataNode>();
  private readonly attributeLists = new Map<AttributeList, AttributeList>();
  /** Copies of nodes whose fields are still the original's. Chains of nodes are too long for recursion. */
  private readonly unfinished: MetadataNode[] = [];

  constructor(destination: IRModule, find: Correspondence) {
    this.destination = destination;
    this.find = find;
  }

  /** A global of the same kind and type, with nothing else set. It is not yet in the destination's lists. */
  blank(original: GlobalValue, name: string, type: Type = this.find.type(original.valueType)): GlobalValue {
    const { addressSpace } = original.type;
    if (original.kind === "function") return new IRFunction(this.destination, name, type as FunctionType, addressSpace);
    return new GLOBAL_CLASSES[original.kind](this.destination, name, type, addressSpace);
  }

  /** Copies what refers to no other global. */
  copyProperties(from: GlobalValue, to: GlobalValue): void {
    const { linkage, visibility, dllStorage, threadLocal, unnamedAddr, dsoLocal, partition } = from;
    Object.assign(to, { linkage, visibility, dllStorage, threadLocal, unnamedAddr, dsoLocal, partition });
    if (from instanceof GlobalObject && to instanceof GlobalObject) {
      to.section = from.section;
      to.align = from.align;
      to.comdat = from.comdat && this.destination.comdat(from.comdat.name);
    }
    if (from instanceof GlobalVariable && to instanceof GlobalVariable) {
      const { constant, externallyInitialized, codeModel, attributes } = from;
      Object.assign(to, { constant, externallyInitialized, codeModel, attributes, sanitizers: [...from.sanitizers] });
    } else if (from instanceof IRFunction && to instanceof IRFunction) {
      to.callingConvention = from.callingConvention;
      to.gc = from.gc;
      to.lacksTargetDefaults = from.lacksTargetDefaults;
      to.preferredAlign = from.preferredAlign;
      to.attributes = this.attributes(from.attributes);
    }
  }

  /** Copies a global's operands, attachments and body into one that has none. */
  copyContents(from: GlobalValue, to: GlobalValue): void {
    for (const [index, operand] of from.held.entries()) to.setOperand(index, operand && this.value(operand));
    to.attachments = this.attachments(from.attachments);
    if (from instanceof IRFunction && to instanceof IRFunction) this.copyBody(from, to);
  }

  private copyBody(from: IRFunction, to: IRFunction): void {
    const { locals } = this;
    for (const [index, param] of from.params.entries()) {
      to.params[index].name = param.name;
      locals.set(param, to.params[index]);
    }
    // An operand may come later in the function than its user, so all instructions are made before any is filled in.
    for (const original of from.instructions) {
      const { info, type, detail, bits, name } = original;
      const copy = new Instruction(info, this.find.type(type), null, null, null, this.detail(info.form, detail), bits);
      copy.name = name;
      locals.set(original, copy);
    }
    for (const block of from.blocks) {
      const copy = this.block(block, to);
      to.placeBlock(copy, undefined);
      for (let original = block.first; original; original = original.next) copy.append(this.fill(original));
      if (block.trailingRecords === null) continue;
      for (const record of this.records(flattenRecords(block.trailingRecords))) copy.addRecord(record, undefined);
    }
    this.locals = new Map();
  }

  private fill(original: Instruction): Instruction {
    const copy = this.locals.get(original) as Instruction;
    const { first, second, rest, location, extras } = original;
    copy.first = first && this.value(first);
    copy.second = second && this.value(second);
    copy.rest = Array.isArray(rest) ? rest.map((operand) => this.value(operand)) : rest && this.value(rest);
    copy.location = location && this.node(location);
    copy.extras = extras && {
      attachments: this.attachments(extras.attachments),
      debugRecords: this.records(original.debugRecords),
      syncScope: extras.syncScope,
    };
    return copy;
  }

  private detail(form: string, detail: Detail): Detail {
    if (form !== "call") return detail instanceof TypeBase ? this.find.type(detail) : detail;
    const site = detail as CallSite;
    const functionType = this.find.type(site.functionType) as FunctionType;
    const attributes = this.attributes(site.attributes);
    return functionType === site.functionType && attributes === site.attributes
      ? site
      : { ...site, functionType, attributes };
  }

  private attributes(list: AttributeList): AttributeList {
    let copy = this.attributeLists.get(list);
    if (copy !== undefined) return copy;
    const sets = [list.function, list.result, ...list.params];
    const copies = sets.map((set) => {
      const entries = set.entries.map((entry) =>
        entry.value instanceof TypeBase ? { ...entry, value: this.find.type(entry.value) } : entry,
      );
      return entries.every(({ value }, index) => value === set.entries[index].value) ? set : AttributeSet.of(entries);
    });
    const isSame = copies.every((set, index) => set === sets[index]);
    copy = isSame ? list : new AttributeList(copies[0], copies[1], copies.slice(2));
    this.attributeLists.set(list, copy);
    return copy;
  }

  private block(original: Block, owner?: IRFunction): Block {
    let copy = this.blocks.get(original);
    if (copy === undefined) {
      copy = new Block(owner ?? (this.value(original.function) as IRFunction), original.name);
      this.blocks.set(original, copy);
    }
    return copy;
  }

  /** What stands for a value in the destination. */
  value(original: Value): Value {
    const copy = this.findValue(original);
    if (copy !== undefined) return copy;
    const name = "name" in original && original.name !== "" ? ` named ${spellName(String(original.name))}` : "";
    throw new UsageError(
      `The module uses a ${original.kind}${name} that was erased, or is in another function or module.`,
    );
  }

  private findValue(original: Value): Value | undefined {
    if (original instanceof Instruction || original instanceof Argument) return this.locals.get(original);
    if (original instanceof Block) return this.block(original);
    if (original instanceof GlobalValue) return this.find.global(original);
    if (original instanceof CompoundConstant) {
      if (!this.constants.has(original)) {
        const copy = this.compound(original);
        this.constants.set(original, copy && (this.find.constant?.(copy) ?? copy));
      }
      return this.constants.get(original);
    }
    if (original instanceof MetadataValue) return new MetadataValue(this.operand(original.metadata));
    if (original instanceof ConstantMarker) return this.find.type(original.type)[original.kind]();
    if (!(original instanceof InlineAsm)) return original;
    const { functionType, code, constraints, options } = original;
    return new InlineAsm(this.find.type(functionType) as FunctionType, code, constraints, options);
  }

  /** Replacing a global's uses edits compound constants in place, so two modules never share one. */
  private compound(original: CompoundConstant): CompoundConstant | undefined {
    const operands: Value[] = [];
    for (const operand of original.operands) {
      const copy = this.findValue(operand);
      if (copy === undefined) return undefined;
      operands.push(copy);
    }
    if (original instanceof ConstantSplat) return new ConstantSplat(original.type, operands);
    const type = this.find.type(original.type);
    if (!(original instanceof ConstantExpression)) return new ConstantAggregate(type, operands);
    const { opcode, bits, elementType, inRange } = original;
    return new ConstantExpression(opcode, type, operands, bits, elementType && this.find.type(elementType), inRange);
  }

  /** The copies of all nodes so far. */
  get copiedNodes(): Iterable<MetadataNode> {
    return this.nodes.values();
  }

  /** The copy of a node and of all that it reaches. */
  node(original: MetadataNode): MetadataNode {
    const copy = this.field(original) as MetadataNode;
    for (let node = this.unfinished.pop(); node !== undefined; node = this.unfinished.pop()) {
      node.fields = node.fields.map(this.field);
    }
    return copy;
  }

  private readonly field = (original: MetadataField): MetadataField => {
    if (original instanceof ValueMetadata) {
      const value = this.findValue(original.value);
      return value === undefined ? null : new ValueMetadata(value);
    }
    if (!(original instanceof MetadataNode)) return original;
    let copy = this.nodes.get(original);
    if (copy === undefined) {
      const fields = (original.distinct && this.find.fields?.(original)) || original.fields;
      copy = new MetadataNode(original.schema, fields, original.distinct);
      this.nodes.set(original, copy);
      this.unfinished.push(copy);
    }
    return copy;
  };

  private operand(original: Metadata): Metadata {
    if (original instanceof ValueMetadata) return new ValueMetadata(this.value(original.value));
    return typeof original === "string" ? original : this.node(original);
  }

  attachments(originals: readonly Attachment[]): readonly Attachment[] {
    return originals.length === 0
      ? originals
      : originals.map(({ kind, node }) => new AttachmentObject(kind, this.node(node)));
  }

  private records(originals: readonly DebugRecord[]): DebugRecord[] {
    return originals.map(
      ({ kind, operands }) =>
        new DebugRecordObject(
          kind,
          operands.map((each) => this.operand(each)),
        ),
    );
  }
}

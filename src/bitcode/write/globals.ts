import { AttributeList, AttributeSet, checkAlignment } from "../../ir/attributes.ts";
import { callingConventionCode } from "../../ir/calling-conventions.ts";
import { IRFunction } from "../../ir/function.ts";
import {
  COMDAT_SELECTIONS,
  type Comdat,
  GlobalObject,
  type GlobalValue,
  type GlobalVariable,
  SANITIZER_FLAGS,
} from "../../ir/globals.ts";
import { spellName } from "../../ir/spelling.ts";
import { UsageError } from "../../support/errors.ts";
import { encodeText } from "../../support/text.ts";
import { LINKAGE, MODULE } from "../codes.ts";
import { CHOICE_COLUMNS, GLOBAL_LAYOUTS, type GlobalColumn, OPERAND_COLUMNS } from "../global-layouts.ts";
import { byteLength, IdTable } from "./id-table.ts";
import type { RecordWriter } from "./record-writer.ts";
import type { Tables } from "./tables.ts";

interface Place {
  readonly offset: number;
  readonly size: number;
}

const NOWHERE: Place = { offset: 0, size: 0 };

/** Writes the records of globals and of what they name, and gathers the string table. */
export class GlobalWriter {
  private readonly out: RecordWriter;
  private readonly tables: Tables;
  private readonly sections = new IdTable<string>();
  private readonly collectors = new IdTable<string>();
  private readonly comdats = new IdTable<Comdat>();
  private readonly places = new Map<string, Place>();
  private stringTableSize = 0;

  constructor(out: RecordWriter, tables: Tables) {
    this.out = out;
    this.tables = tables;
  }

  get stringTable(): Uint8Array {
    return encodeText([...this.places.keys()].join(""));
  }

  write(globals: readonly GlobalValue[]): void {
    const { out } = this;
    for (const global of globals) {
      if (!(global instanceof GlobalObject)) continue;
      this.sections.optionalId(global.section || undefined);
      this.comdats.optionalId(global.comdat);
      if (global instanceof IRFunction) this.collectors.optionalId(global.gc);
    }
    for (const comdat of this.tables.module.comdats.values()) this.comdats.id(comdat);
    for (const section of this.sections.items) writeText(out, MODULE.section, section);
    for (const collector of this.collectors.items) writeText(out, MODULE.gc, collector);
    for (const { name, selection } of this.comdats.items) {
      this.pushName(name);
      out.push(COMDAT_SELECTIONS.indexOf(selection) + 1);
      out.emit(MODULE.comdat);
    }
    for (const global of globals) this.writeGlobal(global);
  }

  private writeGlobal(global: GlobalValue): void {
    const { out } = this;
    const { code, columns, required } = GLOBAL_LAYOUTS[global.kind];
    this.pushName(global.name);
    let length = out.length + required;
    for (let index = 0; index < columns.length; index++) {
      const value = this.column(global, columns[index]);
      if (!(value >= 0))
        throw new UsageError(`writeBitcode: the ${columns[index]} of @${spellName(global.name)} is not valid.`);
      out.push(value);
      if (value !== 0 && out.length > length) length = out.length;
    }
    out.length = length;
    out.emit(code);
  }

  private pushName(name: string): void {
    const { offset, size } = this.placeOf(name);
    this.out.push(offset);
    this.out.push(size);
  }

  /** Where a name is in the string table. */
  private placeOf(name: string | undefined): Place {
    if (name === undefined || name === "") return NOWHERE;
    let place = this.places.get(name);
    if (place === undefined) {
      place = { offset: this.stringTableSize, size: byteLength(name) };
      this.places.set(name, place);
      this.stringTableSize += place.size;
    }
    return place;
  }

  private column(global: GlobalValue, column: GlobalColumn): number {
    const { types, values, attributes } = this.tables;
    // The layout of each kind of global names only the properties that it has.
    const variable = global as GlobalVariable;
    const owner = global as IRFunction;
    switch (column) {
      case "type":
        return types.id(global.valueType);
      case "addressSpace":
        return global.type.addressSpace;
      case "variableBits":
        return (global.type.addressSpace << 2) | 2 | Number(variable.constant);
      case "target":
        return global.held[0] === undefined ? -1 : values.id(global.held[0]);
      case "initializer":
      case "personality":
      case "prefix":
      case "prologue": {
        const operand = global.held[OPERAND_COLUMNS[column]];
        return operand === undefined ? 0 : values.id(operand) + 1;
      }
      case "linkage":
        return LINKAGE[global.linkage];
      case "align":
      case "preferredAlign": {
        const align = owner[column];
        if (align === undefined) return 0;
        checkAlignment(align);
        return Math.round(Math.log2(align)) + 1;
      }
      case "section":
        return this.sections.optionalId(variable.section || undefined);
      case "comdat":
        return this.comdats.optionalId(variable.comdat);
      case "attributes":
        if (global.kind === "function") return attributes.id(owner.attributes);
        return variable.attributes.isEmpty
          ? 0
          : attributes.id(new AttributeList(variable.attributes, AttributeSet.empty, []));
      case "partitionOffset":
        return this.placeOf(global.partition).offset;
      case "partitionSize":
        return this.placeOf(global.partition).size;
      case "sanitizers":
        return variable.sanitizers.reduce((bits, flag) => bits | (1 << SANITIZER_FLAGS.indexOf(flag)), 0);
      case "callingConvention":
        return callingConventionCode(owner.callingConvention);
      case "isDeclaration":
        return Number(global.isDeclaration);
      case "gc":
        return this.collectors.optionalId(owner.gc);
      default:
        return (CHOICE_COLUMNS[column] as readonly unknown[]).indexOf(variable[column]);
    }
  }
}

export function writeText(out: RecordWriter, code: number, text: string): void {
  out.pushText(text);
  out.emit(code);
}

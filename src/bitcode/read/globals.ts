import { callingConventionName, MAX_CALLING_CONVENTION } from "../../ir/calling-conventions.ts";
import { IRFunction } from "../../ir/function.ts";
import {
  COMDAT_SELECTIONS,
  type Comdat,
  GlobalAlias,
  GlobalIFunc,
  type GlobalValue,
  GlobalVariable,
  LINKAGES,
  SANITIZER_FLAGS,
} from "../../ir/globals.ts";
import { alignmentOf } from "../../ir/instruction-bits.ts";
import { spellName } from "../../ir/spelling.ts";
import { decodeText } from "../../support/text.ts";
import { LINKAGE } from "../codes.ts";
import { CHOICE_COLUMNS, GLOBAL_LAYOUTS, type GlobalColumn, OPERAND_COLUMNS } from "../global-layouts.ts";
import { requireConstant } from "./constants.ts";
import type { ReadContext } from "./context.ts";

/** Reads the records of globals and of what they name. */
export class GlobalReader {
  readonly sections: string[] = [];
  readonly collectors: string[] = [];
  /** The functions that have bodies, in the order of those. */
  readonly definitions: IRFunction[] = [];
  private readonly context: ReadContext;
  private readonly stringTable: Uint8Array;
  /** The same as text, if it is ASCII, so that no name needs decoding. */
  private readonly stringTableText: string | undefined;
  private readonly comdats: Comdat[] = [];
  /** Constants come after the globals that hold them. */
  private readonly operands: { global: GlobalValue; index: number; id: number }[] = [];
  /** The current record, and what its numbers are. */
  private readonly row: number[] = [];
  private columns: readonly GlobalColumn[] = [];

  constructor(context: ReadContext, stringTable: Uint8Array) {
    this.context = context;
    this.stringTable = stringTable;
    const text = decodeText(stringTable);
    this.stringTableText = /[\u0080-\uffff]/.test(text) ? undefined : text;
  }

  readComdat(): void {
    const { context } = this;
    const name = this.string(context.input.next(), context.input.next());
    const selection = context.pick(COMDAT_SELECTIONS, context.input.next() - 1, "comdat selection");
    this.comdats.push(context.module.comdat(name, selection));
  }

  readGlobal(kind: GlobalValue["kind"]): void {
    const { input, module, values } = this.context;
    const { columns, required } = GLOBAL_LAYOUTS[kind];
    const name = this.string(input.next(), input.next());
    if (input.left < required) input.fail("a record has too few operands");
    const { row } = this;
    this.columns = columns;
    for (let index = 0; index < columns.length; index++) row[index] = input.optional();
    while (input.left > 0) if (input.next() !== 0) input.fail(`@${spellName(name)} has an unknown property`);
    const global = this.make(kind, name);
    for (let index = 0; index < columns.length; index++) {
      if (row[index] !== 0 || columns[index] === "target") this.apply(global, columns[index], row[index]);
    }
    if (module.getGlobal(name) !== undefined) input.fail(`two globals are named @${spellName(name)}`);
    values.push(module.adopt(global));
  }

  private column(name: GlobalColumn): number {
    return this.row[this.columns.indexOf(name)] ?? 0;
  }

  private make(kind: GlobalValue["kind"], name: string): GlobalValue {
    const { context } = this;
    const { input, module } = context;
    const type = context.pick(context.types, this.column("type"), "type");
    if (kind === "variable") {
      if ((this.column("variableBits") & 2) === 0) input.fail("this variable is too old to read");
      return new GlobalVariable(module, name, context.checkValueType(type), this.column("variableBits") >>> 2);
    }
    if (kind !== "function")
      return new (kind === "alias" ? GlobalAlias : GlobalIFunc)(module, name, type, this.column("addressSpace"));
    if (type.kind !== "function") return input.fail(`the function @${spellName(name)} has type ${type}`);
    const made = new IRFunction(module, name, type, this.column("addressSpace"));
    if (this.column("isDeclaration") === 0) this.definitions.push(made);
    return made;
  }

  /** Applies a column that does not hold its default. */
  private apply(global: GlobalValue, column: GlobalColumn, value: number): void {
    const { context } = this;
    // The layout of each kind of global names only the properties that it has.
    const variable = global as GlobalVariable;
    const owner = global as IRFunction;
    switch (column) {
      case "type":
      case "addressSpace":
      case "isDeclaration":
      case "partitionOffset":
        break;
      case "variableBits":
        variable.constant = (value & 1) !== 0;
        break;
      case "target":
        this.operands.push({ global, index: 0, id: value });
        break;
      case "initializer":
      case "personality":
      case "prefix":
      case "prologue":
        this.operands.push({ global, index: OPERAND_COLUMNS[column], id: value - 1 });
        break;
      case "linkage":
        global.linkage =
          LINKAGES.find((linkage) => LINKAGE[linkage] === value) ?? context.input.fail(`unknown linkage ${value}`);
        break;
      case "align":
        variable.align = alignmentOf(context.alignmentCode(value));
        break;
      case "preferredAlign":
        owner.preferredAlign = alignmentOf(context.alignmentCode(value));
        break;
      case "section":
        variable.section = context.pick(this.sections, value - 1, "section");
        break;
      case "comdat":
        variable.comdat = context.pick(this.comdats, value - 1, "comdat");
        break;
      case "attributes": {
        const list = context.pick(context.attributeLists, value, "list of attributes");
        if (global.kind === "function") owner.attributes = list;
        else variable.attributes = list.function;
        break;
      }
      case "partitionSize":
        global.partition = this.string(this.column("partitionOffset"), value);
        break;
      case "sanitizers":
        variable.sanitizers = SANITIZER_FLAGS.filter((_, index) => value & (1 << index));
        break;
      case "callingConvention":
        if (value >>> 0 > MAX_CALLING_CONVENTION) context.input.fail(`unknown calling convention ${value}`);
        owner.callingConvention = callingConventionName(value);
        break;
      case "gc":
        owner.gc = context.pick(this.collectors, value - 1, "garbage collector");
        break;
      default:
        Reflect.set(global, column, context.pick<unknown>(CHOICE_COLUMNS[column], value, column));
    }
  }

  /** Gives the globals their initialisers and other operands, once the module's constants are read. */
  resolveOperands(): void {
    const { context } = this;
    for (const { global, index, id } of this.operands.splice(0)) {
      const name = `@${spellName(global.name)}`;
      const constant = requireConstant(context, context.pick(context.values, id, "constant"), name);
      const wanted =
        global.kind === "variable" ? global.valueType : global.kind === "alias" ? global.type : constant.type;
      if (constant.type !== wanted)
        context.input.fail(`${name} needs a constant of type ${wanted}, but has one of type ${constant.type}`);
      global.setOperand(index, constant);
    }
  }

  private string(offset: number, size: number): string {
    const { stringTable } = this;
    if (offset < 0 || size < 0 || offset + size > stringTable.length)
      this.context.input.fail("a name lies outside the string table");
    return this.stringTableText?.slice(offset, offset + size) ?? decodeText(stringTable, offset, offset + size);
  }
}

import type { IRModule } from "../../ir/module.ts";
import { FIXED_SYNC_SCOPES } from "../codes.ts";
import { AttributeTable } from "./attributes.ts";
import { IdTable } from "./id-table.ts";
import { MetadataTable } from "./metadata-table.ts";
import { TypeTable } from "./types.ts";
import { ValueTable } from "./values.ts";

/** All that a module's records refer to by number. */
export class Tables {
  readonly module: IRModule;
  readonly types = new TypeTable();
  readonly attributes: AttributeTable;
  readonly values = new ValueTable();
  readonly metadata = new MetadataTable(this.values);
  readonly attachmentKinds = new IdTable<string>();
  readonly bundleTags = new IdTable<string>();
  readonly syncScopes = new IdTable<string>(FIXED_SYNC_SCOPES);

  constructor(module: IRModule, llvm: number) {
    this.module = module;
    this.attributes = new AttributeTable(this.types, llvm);
  }
}

// An erased instruction leaves its debug records to the next one. Copying them each time would make erasing a run of
// instructions quadratic, so lists are joined in constant time and flattened when they are read.

import { withoutSpareRoom } from "../support/lists.ts";
import type { DebugRecord } from "./metadata.ts";

class Join {
  readonly earlier: RecordList;
  readonly later: RecordList;

  constructor(earlier: RecordList, later: RecordList) {
    this.earlier = earlier;
    this.later = later;
  }
}

export type RecordList = readonly DebugRecord[] | Join;

export const NO_RECORDS: RecordList = [];

export function hasRecords(list: RecordList): boolean {
  return list instanceof Join || list.length > 0;
}

export function joinRecords(earlier: RecordList, later: RecordList): RecordList {
  if (!hasRecords(earlier)) return later;
  return hasRecords(later) ? new Join(earlier, later) : earlier;
}

export function flattenRecords(list: RecordList): readonly DebugRecord[] {
  if (!(list instanceof Join)) return list;
  const records: DebugRecord[] = [];
  const pending: RecordList[] = [list];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (next instanceof Join) pending.push(next.later, next.earlier);
    else for (const record of next) records.push(record);
  }
  return withoutSpareRoom(records);
}

/**
 * An array of the given objects, for hot code. V8 drops the optimised code that uses a literal whenever it changes its
 * mind on where in the heap that belongs, and when an empty array literal gets its first object.
 */
export function listOf<T>(...items: T[]): T[] {
  return items;
}

/** Whether two lists have the same items, by identity. */
export function areSameItems<T>(first: readonly T[], second: readonly T[]): boolean {
  if (first.length !== second.length) return false;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false;
  return true;
}

/**
 * As `Array.map`, for hot code. The built-in makes one kind of array before V8 optimises it and another after, so all
 * code that reads the result is compiled twice.
 */
export function mapped<T, R>(items: readonly T[], convert: (item: T, index: number) => R): R[] {
  const results = new Array<R>(items.length);
  for (let index = 0; index < results.length; index++) results[index] = convert(items[index], index);
  return results;
}

/** A copy of a list that is to be kept. One that grew by `push` has room for 17 items or more. */
export function withoutSpareRoom<T>(items: readonly T[]): T[] {
  return items.slice();
}

/**
 * An array of the given objects, for hot code. With an array literal, V8 drops the optimised code that uses it when an
 * empty one gets its first object, and whenever it changes its mind on where in the heap the literal belongs.
 */
export function listOf<T>(...items: T[]): T[] {
  return items;
}

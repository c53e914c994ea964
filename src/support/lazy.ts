/** Gives a function that makes a value on its first call. Such a table costs an import almost nothing. */
export function lazy<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

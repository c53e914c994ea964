// Interns value names. Code generators create the same few names repeatedly, as in `arg${index}`. Sharing one string
// for each gives the garbage collector less to copy, and the writers less memory to read.

/** V8 keeps a longer string as a view of another, which the pool would keep alive. */
const MAX_LENGTH = 12;
const recentNames = new Array<string>(256).fill("");

/** An equal string: the one given last time, if that is still at hand. */
export function pooledName(name: string): string {
  const { length } = name;
  if (length === 0 || length > MAX_LENGTH) return name;
  const place = (name.charCodeAt(0) * 31 + name.charCodeAt(length - 1) + length * 11) & 255;
  if (recentNames[place] !== name) recentNames[place] = name;
  return recentNames[place];
}

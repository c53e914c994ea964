// Code generators make the same few names again and again, as in `arg${index}`. Sharing one string for each leaves the
// collector less to copy, and writers less to fetch.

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

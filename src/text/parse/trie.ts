/** Finds a value by a sequence of keys, with no need to join them into a string. */
export class Trie<T> {
  value: T | undefined = undefined;
  // Most nodes have one child, which needs no Map.
  private firstKey: unknown = undefined;
  private firstChild: Trie<T> | null = null;
  private others: Map<unknown, Trie<T>> | null = null;

  step(key: unknown): Trie<T> {
    if (this.firstChild === null) {
      this.firstKey = key;
      this.firstChild = new Trie();
    }
    if (this.firstKey === key) return this.firstChild;
    this.others ??= new Map();
    let child = this.others.get(key);
    if (child === undefined) {
      child = new Trie();
      this.others.set(key, child);
    }
    return child;
  }
}

/**
 * Lifts `readonly` from the links between objects, such as `Instruction.next`. Only the model's own methods may use it:
 * each of them updates both ends of a link, and the index of uses.
 */
export type Writable<T> = { -readonly [K in keyof T]: T[K] };

export function writable<T>(object: T): Writable<T> {
  return object;
}

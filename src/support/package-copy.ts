// A program can load irsmith twice, as when two of its dependencies each install it. Each copy has its own classes, so
// one copy's objects fail the other's checks. Marking the classes lets the error name that cause.

/** The same symbol in every copy. */
const MARK = Symbol.for("irsmith.class");
/** A different object in each copy. */
const THIS_COPY = {};

interface Marked {
  readonly [MARK]?: { readonly noun: string; readonly copy: object };
}

/** Marks a class and its subclasses. `noun` is how a message names an instance, as in "a type". */
export function markClass({ prototype }: { prototype: object }, noun: string): void {
  Object.defineProperty(prototype, MARK, { value: { noun, copy: THIS_COPY } });
}

/** Describes an object that another copy of irsmith made, for an error message. Gives undefined for anything else. */
export function describeForeignObject(object: unknown): string | undefined {
  const mark = (object as Marked | null | undefined)?.[MARK];
  if (mark === undefined || mark.copy === THIS_COPY) return undefined;
  return `${mark.noun} from another copy of irsmith (two copies are loaded, and cannot share objects: see npm ls irsmith)`;
}

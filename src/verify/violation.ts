// How a rule reports what is wrong.

/** What is wrong, or a falsy value if nothing is, so that a rule can read `isBroken && "message"`. */
export type Violation = string | false | undefined;

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

import { Value } from "./value.ts";

/** Says what a user passed, for an error message. */
export function describeArgument(argument: unknown): string {
  if (argument instanceof Value) return `a value of type ${argument.type}`;
  if (Array.isArray(argument)) return "an array";
  switch (typeof argument) {
    case "string":
      return `the string ${JSON.stringify(argument)}`;
    case "number":
    case "bigint":
      return `the number ${argument}`;
    case "function":
      return "a JavaScript function";
    case "object":
      if (argument === null) return "null";
      return "mentionsNamedStruct" in argument ? `the type ${argument}` : "an object";
    default:
      return String(argument);
  }
}

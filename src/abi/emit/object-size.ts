export * from "../../interop/functions/object-size.ts";

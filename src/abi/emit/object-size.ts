export * from "../../clib/functions/object-size.ts";

export * from "../../clib/objects/object.ts";

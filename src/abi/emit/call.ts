export * from "../../clib/functions/call.ts";

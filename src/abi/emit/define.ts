export * from "../../clib/functions/define.ts";

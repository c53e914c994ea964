export { byteLength, IdTable as Numbering } from "./id-table.ts";

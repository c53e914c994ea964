import callC from "../examples/call-c.ts?raw";
import collatz from "../examples/collatz.ts?raw";
import expressions from "../examples/expressions.ts?raw";
import layouts from "../examples/layouts.h?raw";
import registers from "../examples/registers.h?raw";
import structs from "../examples/structs.h?raw";

export const C_EXAMPLES = {
  "Structs by value": structs,
  "Bit-fields and unions": layouts,
  "Out of registers": registers,
};

export const BUILDER_EXAMPLES = {
  "Call C": callC,
  "Loops and branches": collatz,
  "A tiny compiler": expressions,
};

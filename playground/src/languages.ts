import { javascript } from "@codemirror/lang-javascript";
import { StreamLanguage } from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";

const IR_TOKENS: readonly [RegExp, string | null][] = [
  [/^;.*/, "comment"],
  [/^c?"[^"]*"/, "string"],
  [/^[-\w.$]+:(?=\s|$)/, "labelName"],
  [/^[%@]([-\w.$]+|"[^"]*")/, null],
  [/^[!#][-\w.$]*/, "meta"],
  [/^(i\d+|ptr|void|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|label|token|metadata)\b/, "typeName"],
  [/^-?\d[\w.+]*/, "number"],
  [/^\w+/, "keyword"],
];

const ir = StreamLanguage.define({
  token(stream) {
    for (const [pattern, style] of IR_TOKENS) if (stream.match(pattern)) return style;
    stream.next();
    return null;
  },
});

export const LANGUAGES = { c: StreamLanguage.define(c), typescript: javascript({ typescript: true }), ir };

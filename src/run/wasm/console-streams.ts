// Where a program's output goes in a browser. The playground puts its own streams in the table.

export interface OutputStream {
  write(bytes: Uint8Array): void;
  /** Called when the program has ended. */
  flush(): void;
}

/** A stream that goes to the console a line at a time. */
function consoleStream(method: "log" | "error"): OutputStream {
  const decoder = new TextDecoder();
  let pending = "";
  return {
    write(bytes: Uint8Array) {
      const lines = (pending + decoder.decode(bytes, { stream: true })).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) console[method]("%s", line);
    },
    flush() {
      if (pending !== "") console[method]("%s", pending);
      pending = "";
    },
  };
}

export const streams: Record<1 | 2, OutputStream> = { 1: consoleStream("log"), 2: consoleStream("error") };

/** For a child that runs a program: lets a closed pipe end it, as it would a native one. Node ignores the signal. */
export function restoreSigpipe(): void {
  if (process.platform === "win32") return;
  const listener = () => {};
  // Removing a signal's last listener restores the system's default.
  process.on("SIGPIPE", listener).off("SIGPIPE", listener);
}

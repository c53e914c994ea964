// How a contender's process tells the benchmark what it used.

/** Prints the line that `measure` reads. */
export function report(): void {
  const { user, system } = process.cpuUsage();
  console.log(JSON.stringify({ cpu: (user + system) / 1e6, peakKiB: process.resourceUsage().maxRSS }));
}

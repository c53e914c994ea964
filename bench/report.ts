// How a contender's process tells the benchmark what it used.

let phaseTimes = {};

const cpuSeconds = ({ user, system }: NodeJS.CpuUsage): number => (user + system) / 1e6;

/** Times one step, where the process as a whole is not what is compared. */
export function timePhase<T>(subject: T, step: (subject: T) => unknown): void {
  const start = performance.now();
  const cpuBefore = process.cpuUsage();
  step(subject);
  phaseTimes = { phase: (performance.now() - start) / 1000, phaseCpu: cpuSeconds(process.cpuUsage(cpuBefore)) };
}

/** Prints the line that `measure` reads. */
export function report(): void {
  const usage = { cpu: cpuSeconds(process.cpuUsage()), peakKiB: process.resourceUsage().maxRSS };
  console.log(JSON.stringify({ ...usage, ...phaseTimes }));
}

// Shared by both contenders. With no argument a contender prints its first result; with "calls", nanoseconds per call.
const CALLS = 5_000_000;

export function measure(add) {
  if (process.argv[2] !== "calls") return console.log(add(40, 2));
  const round = () => {
    const start = process.cpuUsage();
    let sum = 0;
    for (let index = 0; index < CALLS; index++) sum = add(sum, 1);
    if (sum !== CALLS) throw new Error(`The sum is ${sum}.`);
    return (process.cpuUsage(start).user * 1000) / CALLS;
  };
  console.log(Math.min(round(), round(), round()));
}

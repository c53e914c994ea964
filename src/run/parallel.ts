/** Maps `items` with at most `limit` at a time. At the first failure it cancels the rest, and waits for them to stop. */
export async function inParallel<T, R>(
  items: readonly T[],
  limit: number,
  outer: AbortSignal | undefined,
  work: (item: T, signal: AbortSignal) => Promise<R>,
): Promise<R[]> {
  // A signal for each worker, since Node takes more than ten listeners on one for a leak.
  const controllers = Array.from({ length: limit }, () => new AbortController());
  const cancel = (reason: unknown) => {
    for (const controller of controllers) controller.abort(reason);
  };
  const onAbort = () => cancel(outer?.reason);
  outer?.addEventListener("abort", onAbort);

  const results: R[] = [];
  const queue = items.entries();
  const worker = async (signal: AbortSignal) => {
    for (const [index, item] of queue) {
      signal.throwIfAborted();
      results[index] = await work(item, signal);
    }
  };
  await Promise.all(controllers.map(({ signal }) => worker(signal).catch(cancel)));
  outer?.removeEventListener("abort", onAbort);
  controllers[0].signal.throwIfAborted();
  return results;
}

// A busy promise workload. Under node.async_hooks every promise is an async id of its own.
// usage: node --trace-event-categories node.async_hooks record_node.js ROUNDS
async function work(depth) {
    return depth === 0 ? 1 : (await Promise.all([work(depth - 1), work(depth - 1)])).length;
}

(async () => {
    for (let round = Number(process.argv[2]); round > 0; round--) {
        await work(6);
        // The trace is written by another thread, which drops events if it falls behind.
        await new Promise((resolve) => setTimeout(resolve, 2));
    }
})();

// The page's one Python, in a worker. After a stop or a crash, the next run starts another.
let worker = null;
const waiting = []; // the first is being answered

function end(message) {
  worker?.terminate();
  worker = null;
  for (const { reject } of waiting.splice(0)) reject(new Error(message));
}

const unavailable = (why) => end(`Python could not be loaded (${why}). Check the connection, and try again.`);

function start() {
  const own = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  own.onerror = (event) => {
    event.preventDefault();
    if (own === worker) unavailable(event.message || "its worker did not start");
  };
  own.onmessage = ({ data }) => {
    if (own !== worker) return;
    if (data.unavailable) unavailable(data.unavailable);
    else if (data.crashed) end(`Python itself stopped (${data.crashed}). The next run starts it again.`);
    else if (data.reply) waiting.shift()?.resolve(data.reply);
    else waiting[0]?.hear(data);
  };
  return own;
}

// `hear` is told of progress and of output. The reply is that of snippets/browser/entry.py.
export function ask(request, hear) {
  return new Promise((resolve, reject) => {
    (worker ??= start()).postMessage(request);
    waiting.push({ resolve, reject, hear });
  });
}

export const stop = () => end("Stopped. The next run starts Python again.");
export const isBusy = () => waiting.length > 0;

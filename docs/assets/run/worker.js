// Download the runtime with progress, start it, and answer the page's requests in turn.
import { boot } from "./boot.js";

const folder = new URL("../runtime/", import.meta.url);

async function get(name, options) {
  const response = await fetch(new URL(name, folder), options);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

async function download() {
  const listed = await (await get("downloads.json", { cache: "no-cache" })).json();
  const total = listed.reduce((sum, { size }) => sum + size, 0);
  let loaded = 0;
  const entries = listed.map(async ({ name, sha256 }) => {
    const counter = new TransformStream({
      transform(chunk, next) {
        postMessage({ loaded: (loaded += chunk.length), total });
        next.enqueue(chunk);
      },
    });
    let body = (await get(`${name}?${sha256}`)).body.pipeThrough(counter);
    if (name.endsWith(".bin")) body = body.pipeThrough(new DecompressionStream("gzip"));
    return [name.replace(/\.bin$/, ""), new Uint8Array(await new Response(body).arrayBuffer())];
  });
  const files = new Map(await Promise.all(entries));
  if (loaded !== total) throw new Error("a file arrived incomplete");
  return files;
}

async function start() {
  const files = await download();
  // Pyodide fetches its own files, so hand it those that have been counted.
  self.fetch = async (address) => {
    const name = String(address).split("/").pop();
    const type = name.endsWith(".wasm") ? "application/wasm" : "application/octet-stream";
    return new Response(files.get(name), { status: files.has(name) ? 200 : 404, headers: { "Content-Type": type } });
  };
  const answer = await boot(folder, folder.href, (name) => files.get(name));
  files.clear();
  return answer;
}

const started = start();
started.catch((error) => postMessage({ unavailable: String(error.message ?? error) }));

onmessage = async ({ data: request }) => {
  const answer = await started.catch(() => null);
  if (!answer) return;
  postMessage({ running: true });
  try {
    postMessage({ reply: answer(request, (output) => postMessage({ output })) });
  } catch (error) {
    postMessage({ crashed: String(error.message ?? error).trim().split("\n").pop() });
  }
};

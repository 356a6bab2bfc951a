// For trial.py: a request on each line of the input, and its reply on a line of the output.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";

process.on("uncaughtException", (error) => {
  console.error(String(error)); // Node would also print a line of a megabyte
  process.exit(1);
});

const [bootFile, folder] = process.argv.slice(2);
const read = (name) => new Uint8Array(readFileSync(join(folder, name)));
const { boot } = await import(pathToFileURL(bootFile));

writeFileSync(join(folder, "pyodide.asm.wasm"), gunzipSync(read("pyodide.asm.wasm.bin")));
const answer = await boot(pathToFileURL(`${folder}/`), `${folder}/`, read);
for await (const line of createInterface({ input: process.stdin })) {
  let output = "";
  const reply = answer(JSON.parse(line), (text) => { output += text; });
  console.log(JSON.stringify({ ...reply, figure: undefined, output }));
}

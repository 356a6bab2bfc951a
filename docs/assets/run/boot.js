// Start Python with NumPy, Triton and our package, in a worker or in the build's Node.
// `read(name)` gives a file's bytes. The result answers requests: see snippets/browser/entry.py.
export async function boot(folder, indexURL, read) {
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
    ["pyodide.js", "pyodide.asm.js"].map((name) => import(new URL(name, folder))));
  const python = await loadPyodide({ indexURL, createPyodideModule });
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  for (const name of ["libraries.zip", "snippets.zip"]) {
    python.unpackArchive(read(name), "zip", { extractDir });
  }
  const answer = python.runPython(`
import gc, importlib, sys
sys.dont_write_bytecode = True
importlib.invalidate_caches()
gc.disable()
from snippets.browser.start import start
start()
from snippets.browser.entry import answer
gc.freeze()
gc.enable()
answer`);
  return (request, print) => JSON.parse(answer(JSON.stringify(request), print));
}

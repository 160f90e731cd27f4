// Python, off the page's thread. All its files come in the first message, so it asks for nothing.

import type { loadPyodide, PyodideAPI } from "pyodide";
import type { FromWorker, Request, Runtime, ToWorker } from "./messages.ts";

const send = (message: FromWorker) => postMessage(message);

function unpacked(pieces: string[], type: string): Promise<Blob> {
  const decoded = pieces.map((piece) => {
    const text = atob(piece), bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  });
  const stream = new Blob(decoded).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream, { headers: { "Content-Type": type } }).blob();
}

async function start(runtime: Runtime): Promise<PyodideAPI> {
  const module = async (name: string) =>
    import(URL.createObjectURL(await unpacked(runtime[name], "text/javascript")));
  const file = (name: string) => unpacked(runtime[name], "application/wasm");
  globalThis.fetch = async (address) => new Response(await file(String(address).split("/").pop()!));
  const [loader, engine] = await Promise.all([module("pyodide.mjs"), module("pyodide.asm.mjs")]);
  const [python, packages] = await Promise.all([
    (loader.loadPyodide as typeof loadPyodide)({
      indexURL: "file:///",
      packageBaseUrl: "file:///",
      createPyodideModule: engine.default,
      lockFileContents: await (await file("pyodide-lock.json")).text(),
      env: { PYTHONPATH: "/packages.zip" },
    }),
    file("packages.zip").then((own) => own.arrayBuffer()),
  ]);
  python.FS.writeFile("/packages.zip", new Uint8Array(packages));
  python.runPython(`
import gc, sys
sys.path_importer_cache.clear()
gc.disable()  # modules are no garbage, and need not be searched for it
from bayesteps.page import reply
gc.freeze()
gc.enable()`);
  return python;
}

function serve(python: PyodideAPI, request: Request): void {
  if ("file" in request) python.FS.writeFile(request.file, new Uint8Array(request.bytes));
  const progress = (step: number, line: number) => send({ progress: { step, line } });
  send({ reply: JSON.parse(python.globals.get("reply")(JSON.stringify(request), progress)) });
}

let started: Promise<PyodideAPI>;

addEventListener("message", async ({ data }: MessageEvent<ToWorker>) => {
  try {
    if ("runtime" in data) await (started = start(data.runtime));
    else serve(await started, data.request);
  } catch (error) {
    send({ crash: String(error).trim().split("\n").pop()! });
  }
});

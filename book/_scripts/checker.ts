// The page's side of the worker: it loads the runtime when that is first wanted, and serves one request at a time.

import { load, STATIC } from "./dom.ts";
import type { FromWorker, Progress, Request, Runtime } from "./messages.ts";

declare const WORKER_SOURCE: string; // both are put in by build.ts
declare const RUNTIME_PIECES: number;

export class Stopped extends Error {}

/** Told what share of the runtime has come, and then of each step of a document. */
export type Listener = { loading(share: number): void; checking(progress: Progress): void };

let runtime: Promise<Runtime> | undefined;
let loaded = 0;
let worker: Promise<Worker> | undefined;
let current: { listener: Listener; reject(error: Error): void } | undefined;

/** Whether the running worker has yet given a reply. */
export let isWarm = false;

async function fetched(): Promise<Runtime> {
  loaded = 0;
  const pieces = await Promise.all(Array.from({ length: RUNTIME_PIECES }, async (_, at) => {
    const piece = await load<[string, string]>(new URL(`runtime/${at}.js`, STATIC));
    loaded++;
    current?.listener.loading(loaded / RUNTIME_PIECES);
    return piece;
  }));
  const files: Runtime = {};
  for (const [name, piece] of pieces) (files[name] ??= []).push(piece);
  return files;
}

async function started(): Promise<Worker> {
  const files = await (runtime ??= fetched());
  // A page on disk may start a worker only from a data: address.
  const made = new Worker(`data:text/javascript,${encodeURIComponent(WORKER_SOURCE)}`, { type: "module" });
  made.onerror = (event) => discard(new Error(`The checker could not start: ${event.message}`));
  made.postMessage({ runtime: files });
  return made;
}

/** Get the checker ready, since a request is likely to come. */
export function warmUp(): void {
  worker ??= started();
  worker.catch((error) => {
    runtime = undefined;
    discard(error);
  });
}

/** Python cannot be interrupted here, so its worker is ended, and the next request starts another. */
function discard(reason: Error): void {
  worker?.then((own) => own.terminate(), () => {});
  current?.reject(reason);
  [worker, current, isWarm] = [undefined, undefined, false];
}

export function stop(): void {
  if (current) discard(new Stopped("Stopped."));
}

/** A request takes the place of one that is still being served. */
export function ask<Reply>(request: Request, listener: Listener): Promise<Reply> {
  stop();
  warmUp();
  return new Promise((resolve, reject) => {
    const mine = current = { listener, reject };
    listener.loading(loaded / RUNTIME_PIECES);
    worker!.then((own) => {
      own.onmessage = ({ data }: MessageEvent<FromWorker>) => {
        if (current !== mine) return;
        if ("progress" in data) return listener.checking(data.progress);
        if ("crash" in data) return discard(new Error(`The checker failed: ${data.crash}`));
        [current, isWarm] = [undefined, true];
        if (data.reply.error) reject(new Error(`This could not be read: ${data.reply.error}.`));
        else resolve(data.reply as Reply);
      };
      own.postMessage({ request });
    }, () => {});
  });
}

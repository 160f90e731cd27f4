// What passes between a page and its worker. bayesteps/page.py is the other party to requests and replies.

export type Recipe = { question?: { text: string } };

export type Request =
  | { step: string; recipe: Recipe }
  | { answer: string; recipe: Recipe }
  | { document: string; isTex: boolean; skipped: number[] }
  | { file: string; bytes: ArrayBuffer };

export type Verdict = { status: string; heading: string; message: string; tex: string; basis?: string[] };
export type Finding = Verdict & { line: number; source: string };
export type Report = { findings: Finding[]; count: string };
export type Opened = { text: string; isTex: boolean };

/** The runtime's files by name, each in pieces of base64. */
export type Runtime = Record<string, string[]>;
export type ToWorker = { runtime: Runtime } | { request: Request };
export type Progress = { step: number; line: number };
export type FromWorker = { progress: Progress } | { reply: { error?: string } } | { crash: string };

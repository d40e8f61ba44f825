// Calls to the server, and files in and out of them.

import { sentence } from "./words.js";

const MULTIPART = "multipart/form-data";
const BUSY = 503;
const RETRY_MS = 1000;
const GONE = "Underprint is not running; start it again with “underprint serve”, and leave this page open";

/** Something to tell the user, beside the field that caused it. */
export class Problem extends Error {
  constructor(message, field = null, status = 0) {
    super(message);
    Object.assign(this, { field, status });
  }

  get nothingFound() {
    return this.status === 404;
  }
}

/** A browser's own errors mean nothing to the user, so they go to its console. */
export function explanation(error) {
  if (error instanceof Problem) return sentence(error.message);
  console.error(error);
  return "The browser could not do that. Try again, or try a smaller picture.";
}

export const installed = await (await fetch("/api/methods")).json();

export function checkSize(bytes) {
  if (bytes <= installed.upload_limit) return;
  const limit = installed.upload_limit / 1e6;
  throw new Problem(`This page takes up to ${limit} MB at a time; use a smaller file`);
}

/** Posts `fields`, less the empty ones and with a list as repeats, and waits its turn for as long as the server is busy. */
export async function call(endpoint, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) if ((each ?? "") !== "") body.append(name, each);
  }
  checkSize([...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0));
  for (;;) {
    let response, answer;
    try {
      response = await fetch(`/api/${endpoint}`, { method: "POST", headers: { Accept: MULTIPART }, body, signal });
      answer = await received(response);
    } catch {
      signal?.throwIfAborted();
      throw new Problem(GONE);
    }
    if (response.ok) return answer;
    if (response.status !== BUSY) throw new Problem(answer.error, answer.field, response.status);
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

/** One of the server's own pictures, as if the user had picked it. */
export async function bundled(path, name) {
  try {
    return new File([await (await fetch(path)).blob()], name);
  } catch {
    throw new Problem(GONE);
  }
}

/** An answer, and any `file` in it, whose type keeps a browser from ever showing it as a page. */
async function received(response) {
  if (!response.headers.get("Content-Type").startsWith(MULTIPART)) return response.json();
  const form = await response.formData();
  const file = new File([form.get("file")], form.get("name"), { type: "application/octet-stream" });
  return { ...JSON.parse(form.get("answer")), file };
}

/** A series of calls of which only the newest matters. */
export class Latest {
  #controller = new AbortController();

  /** Abandons the call before, and gives the signal for the next. */
  next() {
    this.#controller.abort();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}

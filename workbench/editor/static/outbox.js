// Edits that the server has not acknowledged yet. Each is in the browser's storage before it is
// sent, so it outlives the editor, the page and the server; its key makes sending it twice harmless.

import { post } from "./api.js";

const PREFIX = "shapewright/edit/";
const BATCH = 50;
const RETRY_MILLISECONDS = 700;

const outboxes = new Map();
let lastNumber = 0;

/** The project's outbox, which takes over whatever earlier pages left unsent. */
export function outboxOf(project) {
  if (!outboxes.has(project)) outboxes.set(project, new Outbox(project));
  const outbox = outboxes.get(project);
  outbox.adopt();
  return outbox;
}

class Outbox extends EventTarget {
  waiting = [];
  /** Why the last attempt failed, if it did. */
  trouble = null;
  /** True while some edit is in memory alone, because the browser's storage is full. */
  fragile = false;
  #sending = null;
  #retry;

  constructor(project) {
    super();
    this.project = project;
    this.prefix = `${PREFIX}${project}/`;
    addEventListener("beforeunload", (event) => this.fragile && event.preventDefault());
    addEventListener("pagehide", () => this.waiting.length && this.#sendBatch().catch(() => {}));
  }

  adopt() {
    const known = new Set(this.waiting.map((edit) => this.prefix + edit.key));
    for (const [name, text] of Object.entries(localStorage)) {
      if (name.startsWith(this.prefix) && !known.has(name)) this.waiting.push(JSON.parse(text));
    }
    this.waiting.sort((a, b) => a.number - b.number);
    lastNumber = Math.max(lastNumber, this.waiting.at(-1)?.number ?? 0);
    this.flush();
  }

  push(edit) {
    lastNumber = Math.max(lastNumber + 1, Date.now());
    const numbered = { ...edit, number: lastNumber };
    this.waiting.push(numbered);
    try {
      localStorage.setItem(this.prefix + edit.key, JSON.stringify(numbered));
    } catch {
      this.fragile = true;
    }
    this.#tell("change");
    this.flush();
  }

  waitingFor(imageId) {
    return this.waiting.filter((edit) => edit.image === imageId);
  }

  /** Resolves when all is sent, or when an attempt has failed and another is scheduled. */
  flush() {
    if (this.waiting.length) this.#sending ??= this.#sendAll();
    return this.#sending ?? Promise.resolve();
  }

  async #sendAll() {
    clearTimeout(this.#retry);
    await null; // Edits that are pushed together travel together.
    try {
      while (this.waiting.length) await this.#sendBatch();
      this.fragile = false;
    } catch (error) {
      this.trouble = error.message;
      this.#retry = setTimeout(() => this.flush(), RETRY_MILLISECONDS);
    }
    this.#sending = null;
    this.#tell("change");
  }

  async #sendBatch() {
    const edits = this.waiting.slice(0, BATCH);
    const receipt = await post(this.project, "edits", { edits }, { lasting: true });
    for (const edit of edits) localStorage.removeItem(this.prefix + edit.key);
    this.waiting = this.waiting.filter((edit) => !edits.includes(edit));
    this.trouble = null;
    this.#tell("receipt", receipt);
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

// Keeping up with the server: new models, a changed scheme, and edits made somewhere else.

import { isBlank } from "./shapes.js";

const POLL_MILLISECONDS = 1500;
const STARTED = "shapewright/session-start";

export class Watch {
  #timer;
  #toldOf = new Set();
  #closed = false;

  constructor({ editor, queue, panel }, signal) {
    Object.assign(this, { editor, queue, panel });
    this.since = sessionStorage[STARTED] ??= Date.now() / 1000;
    editor.outbox.addEventListener("receipt", ({ detail }) => this.#read(detail), { signal });
    editor.outbox.addEventListener("change", () => editor.tell(), { signal });
    editor.addEventListener("opened", () => this.#pollIn(editor.status ? 150 : 0));
    document.addEventListener("visibilitychange", () => this.#pollIn(0), { signal });
    signal.addEventListener("abort", () => ((this.#closed = true), clearTimeout(this.#timer)));
  }

  async changeSettings(settings) {
    await this.editor.post("settings", settings);
    this.queue.prefetch();
    this.#pollIn(0);
  }

  #pollIn(milliseconds) {
    clearTimeout(this.#timer);
    if (this.#closed || document.hidden) return;
    this.#timer = setTimeout(async () => {
      await this.#poll().catch(() => {}); // An outage shows in the saved state.
      this.#pollIn(POLL_MILLISECONDS);
    }, milliseconds);
  }

  async #poll() {
    const { editor, queue } = this;
    const { sheet, status: before } = editor;
    if (!sheet) return;
    const heads = JSON.stringify(sheet.heads);
    const settled = !editor.outbox.waitingFor(sheet.image.id).length;
    const status = await editor.post("status", {
      image: sheet.image.id,
      since: Number(this.since),
      tab: editor.tab,
    });
    editor.set({ status });
    if ((status.scheme ?? 0) > (editor.scheme.id ?? 0))
      editor.setScheme(await editor.get("scheme"));
    if (editor.sheet !== sheet || queue.loading) return;
    if (settled && heads === JSON.stringify(sheet.heads)) this.#compare(sheet, status.heads);
    const newModel = before && before.assistant.stamp !== status.assistant.stamp;
    // A suggestion that is on show stays: nobody should accept points that they have not seen.
    const empty = !sheet.touched && sheet.shapes.every(isBlank) && editor.tool === "select";
    if (newModel && empty) await queue.reload();
    else if (newModel || (before && before.ranking !== status.ranking)) queue.prefetch();
  }

  #compare(sheet, heads) {
    const foreign = Object.entries(heads).filter(([key, head]) => sheet.heads[key] !== head);
    if (foreign.every(([, head]) => this.#toldOf.has(head))) return;
    for (const [, head] of foreign) this.#toldOf.add(head);
    this.#warn("This image was changed in another tab or by an import. Both versions are kept.", {
      "Show the newer one": () => this.queue.reload(),
      History: () => this.panel.show("history"),
    });
  }

  #read({ conflicts, refused }) {
    this.editor.tell("saved");
    for (const { id, name } of conflicts) {
      const compare = async () => {
        if (this.editor.sheet.image.id !== id) await this.queue.start(id);
        this.panel.show("history");
      };
      const text = `${name} was also changed in another tab. Both versions are kept, and yours is on top.`;
      this.#warn(text, { History: compare });
    }
    for (const reason of refused) this.#warn(reason, {});
  }

  #warn(text, actions) {
    this.editor.say(text, { kind: "warning", lasting: true, actions });
  }
}

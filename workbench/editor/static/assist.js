// Asking the model. Its answers arrive while the person works on, and move only its own points.

import * as shapes from "./shapes.js";

export class Assist {
  /** The refit that is wanted but not yet shown: the shape's key and its points before the drag. */
  #wanted = null;
  #asking = false;

  constructor(editor) {
    this.editor = editor;
  }

  get busy() {
    return this.#asking;
  }

  /** Refit the current shape around its pinned points, starting from the points `start`. */
  refit(start) {
    const { sheet, shape, options, status, scheme } = this.editor;
    const free = scheme.ids.some((id) => !shapes.isPinned(shape.points[id]));
    if (!options.refit || shape.accepted || !free || status?.assistant.kind === "none") return;
    const earlier = this.#wanted?.sheet === sheet && this.#wanted.key === shape.key;
    this.#wanted = { sheet, key: shape.key, start: earlier ? this.#wanted.start : start };
    if (!this.#asking) this.#ask();
  }

  /** Forget the refit that is on its way, as when its drag is undone. */
  cancel() {
    this.#wanted = null;
  }

  /** Fit the current shape afresh: in `box`, or wherever the model finds the object. */
  async fitAgain(box = null) {
    const { editor } = this;
    const { sheet, shape } = editor;
    this.cancel();
    const fit = await editor.post(`images/${sheet.image.id}/fit`, { points: shape.points, box });
    if (editor.sheet !== sheet || editor.shape.key !== shape.key || editor.shape.accepted) return;
    editor.edit(shapes.suggest(editor.shape, fit), box ? "Fitted in a box" : "Suggested again");
    editor.showShapes();
    if (fit.doubtful)
      editor.say("The model doubts this fit. Check every point.", { kind: "warning" });
  }

  async #ask() {
    this.#asking = true;
    this.editor.tell();
    while (this.#wanted) {
      const wanted = this.#wanted;
      const current = () => wanted.sheet.shapes.find(({ key }) => key === wanted.key);
      const request = { points: current()?.points ?? {}, start: wanted.start };
      // Without an answer the other points simply stay; the saved state tells of an outage.
      const fit = await this.editor
        .post(`images/${wanted.sheet.image.id}/fit`, request)
        .catch(() => null);
      if (this.#wanted !== wanted) continue;
      this.#wanted = null;
      const shape = current();
      if (fit && shape && !shape.accepted && this.editor.sheet === wanted.sheet) {
        this.editor.edit(shapes.suggest(shape, fit), "", { amend: true });
      }
    }
    this.#asking = false;
    this.editor.tell();
  }
}

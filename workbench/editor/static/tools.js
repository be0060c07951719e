// The tools that build the scheme and measure: new points, contours, curves and the scale bar.

import * as shapes from "./shapes.js";

export class Tools {
  /** For the curve tool: the index of the contour to lay along the curve, or -1 for new points. */
  curveContour = -1;
  curveCount = 10;
  /** The points added since the editor opened, which may be taken out again here. */
  added = new Set();
  #changes = Promise.resolve();
  /** Clicks and curves that wait for the server to become points. */
  #pending = new Set();

  constructor(editor, actions) {
    Object.assign(this, { editor, actions });
  }

  get busy() {
    return this.#pending.size > 0;
  }

  async settled() {
    while (this.busy) await Promise.all(this.#pending);
  }

  use(tool) {
    const { editor } = this;
    const next = editor.tool === tool ? "select" : tool;
    const meant = editor.active ?? editor.awaited;
    this.curveContour = editor.scheme.contours.findIndex((c) => c.length > 2 && c.includes(meant));
    this.finish().then(() => editor.useTool(next));
  }

  /** A click with a tool at `position`, on the point `id` if one is there. */
  click(position, id) {
    const { editor } = this;
    if (editor.tool === "add" && id === undefined) {
      // A point whose click was undone is still in the scheme, and takes the next one.
      const undone = this.added.has(editor.awaited) && editor.sheet.steps.future.length;
      return undone ? this.actions.placeAwaited(position) : this.#addPoints([position], false);
    }
    if (editor.tool === "curve") return editor.set({ sketch: [...editor.sketch, position] });
    if (editor.tool !== "connect") return;
    if (id === undefined || id === editor.sketch.at(-1)) return this.finish();
    editor.set({ sketch: [...editor.sketch, id] });
    if (editor.sketch.length > 2 && id === editor.sketch[0]) return this.finish();
  }

  /** Complete the contour or curve that is being drawn. */
  async finish() {
    const { editor } = this;
    const { tool, sketch } = editor;
    if (sketch.length < 2 || tool === "scale") return;
    editor.set({ sketch: [] });
    if (tool === "connect") await this.#changeScheme({ connect: sketch });
    if (tool === "curve") await this.#track(editor.attempt(() => this.#layAlong(sketch)));
  }

  rename(id, name) {
    return this.#changeScheme({ rename: { [id]: name } });
  }

  remove(id) {
    return this.#changeScheme({ remove: [id] });
  }

  setScale(length, unit, everywhere) {
    const { editor } = this;
    const ends = editor.sketch.map(({ x, y }) => [x, y]);
    const scale = length / shapes.distance(...editor.sketch);
    editor.sheet.describe({ scale, scaleBar: { ends, length, unit }, everywhere });
    editor.useTool("select");
  }

  async #layAlong(curve) {
    const { editor } = this;
    const { sheet } = editor;
    const contour = editor.scheme.contours[this.curveContour];
    const closed = contour !== undefined && contour[0] === contour.at(-1);
    const ids = closed ? contour.slice(0, -1) : contour;
    const request = { curve, count: ids?.length ?? this.curveCount, closed };
    const { points } = await editor.post("curve", request);
    if (editor.sheet !== sheet) return;
    if (ids) {
      const ordered = inShapeOrder(editor.shape, ids, points, closed);
      this.actions.move(Object.fromEntries(ids.map((id, i) => [id, ordered[i]])), "Spaced");
    } else {
      await this.#addPoints(points, true);
    }
    editor.useTool("select");
  }

  #addPoints(positions, connected) {
    const { editor } = this;
    const { sheet } = editor;
    return this.#changeScheme({ add: positions.length, connected }, () => {
      const ids = editor.scheme.ids.slice(-positions.length);
      for (const id of ids) this.added.add(id);
      if (editor.sheet !== sheet) return;
      const placed = Object.fromEntries(ids.map((id, i) => [id, positions[i]]));
      editor.selection = ids.slice(-1);
      editor.edit(shapes.place(editor.shape, placed), `Added ${editor.nameOf(ids)}`, { drags: 1 });
    });
  }

  /** One after another, so that quick clicks make their points in order. */
  #changeScheme(change, then = () => {}) {
    const { editor } = this;
    this.#changes = this.#changes.then(() =>
      editor.attempt(async () => {
        editor.setScheme(await editor.post("scheme", change));
        then();
      }),
    );
    return this.#track(this.#changes);
  }

  #track(work) {
    const tracked = work.then(() => (this.#pending.delete(tracked), this.editor.tell()));
    this.#pending.add(tracked);
    this.editor.tell();
    return tracked;
  }
}

/** `points`, turned round if the curve was drawn against the order that the shape has them in. */
function inShapeOrder(shape, ids, points, closed) {
  const reversed = closed ? [points[0], ...points.slice(1).reverse()] : points.toReversed();
  const gap = (id, to) =>
    shapes.isVisible(shape.points[id]) ? shapes.distance(shape.points[id], to) : 0;
  const misfit = (order) => ids.reduce((sum, id, index) => sum + gap(id, order[index]), 0);
  return misfit(reversed) < misfit(points) ? reversed : points;
}

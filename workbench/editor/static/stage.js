// The canvases. The photo has its own, so that a drag redraws only the marks, and so that
// brightness and contrast are a CSS filter that leaves the marks alone.

import { drawLoupeMarks, drawMarks } from "./marks.js";
import { Viewport } from "./viewport.js";

const LOUPE_SIZE = 150;
const LOUPE_GAP = 36;

export class Stage {
  #frame = null;
  #painted = null;

  constructor(element, editor, queue) {
    Object.assign(this, { element, editor, queue });
    [this.photo, this.marks, this.loupePhoto, this.loupeMarks] = element.querySelectorAll("canvas");
    this.loupe = element.querySelector(".loupe");
    for (const type of ["change", "canvas"]) editor.addEventListener(type, () => this.#schedule());
    editor.addEventListener("photo", () => this.#repaint());
    this.sizes = new ResizeObserver(() => this.#measure());
    this.sizes.observe(element);
    this.#measure();
  }

  close() {
    this.sizes.disconnect();
    cancelAnimationFrame(this.#frame);
  }

  #measure() {
    const { view, sheet } = this.editor;
    const { width, height } = this.element.getBoundingClientRect();
    if (!width || !height) return;
    const unmeasured = view.width === 1;
    Object.assign(view, { width, height });
    if (unmeasured && sheet) this.editor.showShapes();
    this.#repaint();
  }

  #repaint() {
    this.#painted = null;
    this.#schedule();
  }

  #schedule() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.editor.sheet) this.#draw();
    });
  }

  #draw() {
    const { editor } = this;
    const { view, options, sheet } = editor;
    const { photo } = this.queue;
    const plain = options.brightness === 1 && options.contrast === 1;
    const filter = plain ? "" : `brightness(${options.brightness}) contrast(${options.contrast})`;
    this.photo.style.filter = this.loupePhoto.style.filter = filter;
    const wanted = JSON.stringify([view, sheet.image.id, devicePixelRatio]);
    if (wanted !== this.#painted) {
      const context = cleared(this.photo, view);
      photo?.draw(context, view);
    }
    this.#painted = wanted;
    drawMarks(cleared(this.marks, view), editor);
    this.#drawLoupe(editor.gesture.loupe);
  }

  #drawLoupe(point) {
    this.loupe.hidden = !point;
    if (!point) return;
    const { view } = this.editor;
    const close = Viewport.around(
      point,
      Math.max(view.scale, Math.min(3 * view.scale, 12), 1),
      LOUPE_SIZE,
    );
    this.queue.photo?.draw(cleared(this.loupePhoto, close), close);
    drawLoupeMarks(cleared(this.loupeMarks, close), close, this.editor);
    const { x, y } = view.toScreen(point);
    const beside = (at) =>
      at > LOUPE_SIZE + LOUPE_GAP ? at - LOUPE_SIZE - LOUPE_GAP : at + LOUPE_GAP;
    this.loupe.style.translate = `${beside(x)}px ${beside(y)}px`;
  }
}

function cleared(canvas, { width, height }) {
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(across / width, 0, 0, down / height, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

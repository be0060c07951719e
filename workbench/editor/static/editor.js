// What is being edited, and how: the state that the gestures change and the drawing shows.

import { get, newKey, post } from "./api.js";
import { outboxOf } from "./outbox.js";
import * as shapes from "./shapes.js";
import { Viewport } from "./viewport.js";

const OPTIONS = "shapewright/options";
const DEFAULTS = { refit: true, radii: true, names: true, brightness: 1, contrast: 1 };
export const NO_SCHEME = { id: null, ids: [], names: {}, contours: [] };

export class Editor extends EventTarget {
  scheme = NO_SCHEME;
  sheet = null;
  shapeKey = null;
  /** Point ids; the last is the active point. */
  selection = [];
  hovered = null;
  tool = "select";
  /** What a tool has gathered so far: clicked points, or the ids of a contour. */
  sketch = [];
  /** The gesture in progress: `positions` of points on the move, a `marquee`, a `loupe`. */
  gesture = {};
  notice = null;
  /** The server's last word on the model, its training and the session. */
  status = null;
  view = new Viewport();
  options = { ...DEFAULTS, ...JSON.parse(localStorage.getItem(OPTIONS)) };

  constructor(project) {
    super();
    this.project = project;
    this.tab = newKey();
    this.outbox = outboxOf(project);
  }

  get = (path, query) => get(this.project, path, { tab: this.tab, ...query });
  post = (path, value) => post(this.project, path, value);

  get shape() {
    return this.sheet.shapes.find(({ key }) => key === this.shapeKey) ?? this.sheet.shapes[0];
  }

  /** The shape with the points that are on the move where the pointer has them. */
  get shown() {
    return shapes.shift(this.shape, this.gesture.positions ?? {});
  }

  get active() {
    return this.selection.at(-1);
  }

  /** The point that a click on the photo places, if any. */
  get awaited() {
    const chosen = this.selection.length === 1 && !shapes.isVisible(this.shape.points[this.active]);
    return chosen ? this.active : shapes.unplacedIds(this.shape, this.scheme.ids)[0];
  }

  /** The box around a selected group, in image pixels. */
  get groupBox() {
    const points = Object.values(shapes.pick(this.shown, this.selection));
    return points.length > 1 ? shapes.grown(shapes.bounds(points), 14 / this.view.scale) : null;
  }

  nameOf(ids) {
    if (ids.length !== 1) return `${ids.length} points`;
    const name = this.scheme.names[ids[0]];
    return /^\d+$/.test(name) ? `point ${name}` : name;
  }

  /** Tell the view: "canvas" where only the picture changed, "change" for anything else. */
  tell(type = "change") {
    this.dispatchEvent(new Event(type));
  }

  set(fields) {
    Object.assign(this, fields);
    this.tell();
  }

  setOptions(options) {
    this.set({ options: { ...this.options, ...options } });
    localStorage.setItem(OPTIONS, JSON.stringify(this.options));
  }

  setScheme(scheme) {
    const selection = this.selection.filter((id) => scheme.ids.includes(id));
    this.set({ scheme, selection });
  }

  useTool(tool) {
    this.set({ tool, sketch: [], gesture: {} });
  }

  /** Replace the current shape, as one step that can be undone. */
  edit(shape, action, options) {
    const all = this.sheet.shapes.map((other) => (other.key === shape.key ? shape : other));
    this.sheet.change(all, action, options);
    if (!this.notice?.lasting) this.notice = null;
    this.tell();
  }

  /** Show a message, with `actions` as a map from a button's label to what it does. */
  say(text, { actions = {}, kind = "info", lasting = false } = {}) {
    this.set({ notice: { text, actions, kind, lasting } });
  }

  /** Run something that may need the server, and show why if it fails. */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      this.say(error.message, { kind: "warning" });
    }
  }

  showImage() {
    this.view.show(this.sheet.frame);
    this.tell("canvas");
  }

  /** Zoom to the shapes. Unless `asked`, not if the object may well lie somewhere else. */
  showShapes(asked = false, all = this.sheet.shapes) {
    const { ids } = this.scheme;
    const box = shapes.bounds(all.flatMap((shape) => Object.values(shapes.pick(shape, ids))));
    const fitted = (shape) => !shape.doubtful && Object.keys(shape.radii).length > 0;
    const complete = (shape) => shapes.unplacedIds(shape, ids).length <= ids.length / 4;
    const unsure =
      !asked && !all.every((shape) => complete(shape) && (shape.accepted || fitted(shape)));
    this.showImage();
    if (!box || unsure || ids.length < 3) return;
    const region = shapes.grown(box, 0.12 * Math.max(box.width, box.height, 50));
    if (this.view.scaleFor(region) > 1.15 * this.view.scale) this.view.show(region);
  }
}

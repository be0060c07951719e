// Mouse, trackpad, pen and touch on the stage. A gesture is { move, end }, begun by a press.

import * as shapes from "./shapes.js";

const REACH = { mouse: 11, pen: 16, touch: 24 };
const CLICK_SLACK = { mouse: 2, pen: 4, touch: 8 };
const TURN_HANDLE_OFFSET = 24;
// A touch this soon after the pen was sensed is the hand that holds it.
const PALM_MILLISECONDS = 500;

/** Where a selected group's handles are on the stage: four corners to scale it, one to turn it. */
export function handlesOf(editor) {
  const box = editor.groupBox;
  if (!box) return [];
  const { left, top, width, height } = box;
  const corner = (across, down) =>
    editor.view.toScreen({ x: left + across * width, y: top + down * height });
  const corners = [corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1)];
  const above = { x: (corners[0].x + corners[1].x) / 2, y: corners[0].y - TURN_HANDLE_OFFSET };
  return [...corners, { ...above, turns: true }];
}

export class Gestures {
  #pointers = new Map();
  #gesture = null;
  #penSensedAt = -Infinity;

  constructor(stage, editor, actions, tools) {
    Object.assign(this, { stage, editor, actions, tools });
    const on = (type, handle) => {
      const guarded = (event) => {
        if (event.pointerType === "pen") this.#penSensedAt = event.timeStamp;
        if (editor.sheet) handle(event, this.#at(event));
      };
      stage.addEventListener(type, guarded, { passive: false });
    };
    on("pointerdown", (event, at) => this.#press(event, at));
    on("pointermove", (event, at) => this.#move(event, at));
    on("pointerup", (event, at) => this.#lift(event, at));
    on("pointercancel", (event, at) => this.#lift(event, at));
    on("pointerleave", () => editor.hovered !== null && editor.set({ hovered: null }));
    on("wheel", (event, at) => this.#wheel(event, at));
    on("dblclick", (_, at) => this.#doubleClick(at));
    on("contextmenu", (event) => event.preventDefault());
    editor.addEventListener("opened", () => this.abandon());
  }

  get active() {
    return this.#gesture !== null;
  }

  abandon() {
    this.#gesture = null;
    this.editor.set({ gesture: {} });
  }

  #at(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** The nearest point within reach; the current shape's points win a close call. */
  #hit(at, reach = REACH.mouse) {
    const { sheet, scheme, view, shape: current } = this.editor;
    let best = null;
    for (const shape of sheet.shapes) {
      for (const id of shapes.visibleIds(shape, scheme.ids)) {
        const gap =
          shapes.distance(view.toScreen(shape.points[id]), at) + (shape === current ? 0 : 3);
        if (gap < (best?.gap ?? reach)) best = { shape, id, gap };
      }
    }
    return best;
  }

  #press(event, at) {
    if (this.#isPalm(event)) return;
    this.stage.setPointerCapture(event.pointerId);
    this.stage.focus({ preventScroll: true });
    if (event.pointerType === "touch") this.#pointers.set(event.pointerId, at);
    else this.#pointers.clear();
    if (this.#gesture) this.abandon();
    if (this.#pointers.size > 1) return;
    const gesture = event.button === 0 ? this.#begin(event, at) : this.#pan(at);
    const slack = CLICK_SLACK[event.pointerType] ?? CLICK_SLACK.mouse;
    const { pointerId: pointer, pointerType: kind } = event;
    this.#gesture = { ...gesture, from: at, slack, pointer, kind, moved: false };
  }

  #isPalm({ pointerType, timeStamp }) {
    if (pointerType !== "touch") return false;
    const held = this.#gesture && this.#gesture.kind !== "touch";
    return held || timeStamp - this.#penSensedAt < PALM_MILLISECONDS;
  }

  #move(event, at) {
    if (this.#pointers.size > 1 && this.#pointers.has(event.pointerId))
      return this.#pinch(event, at);
    if (this.#pointers.has(event.pointerId)) this.#pointers.set(event.pointerId, at);
    const gesture = this.#gesture;
    if (!gesture) return this.#hover(at);
    if (gesture.pointer !== event.pointerId) return;
    gesture.moved ||= shapes.distance(at, gesture.from) >= gesture.slack;
    if (gesture.moved) gesture.move(at);
    this.editor.tell("canvas");
  }

  #lift(event, at) {
    this.#pointers.delete(event.pointerId);
    const gesture = this.#gesture;
    if (gesture?.pointer !== event.pointerId) return;
    const { positions, marquee } = this.editor.gesture;
    this.abandon();
    if (event.type === "pointercancel") return; // The system took the touch: it was no edit.
    if (gesture.moved) gesture.end?.({ positions, marquee });
    else gesture.click?.(at);
  }

  #begin(event, at) {
    const { editor, tools } = this;
    const reach = REACH[event.pointerType] ?? REACH.mouse;
    const placing =
      editor.tool === "add" || (editor.tool === "select" && editor.awaited !== undefined);
    // While placing, a click beside a point makes a new one; only a click on it grabs it.
    const hit = this.#hit(at, placing ? reach / 2 : reach);
    const useTool = () => tools.click(editor.view.toImage(at), hit?.id);
    if (editor.tool === "scale") return this.#measure(at);
    if (editor.tool === "curve") return { ...this.#trace(at), click: useTool };
    if (editor.tool === "connect") return { ...this.#pan(at), click: useTool };
    if (event.shiftKey) return this.#marquee(at, hit);
    const handle = handlesOf(editor).find((corner) => shapes.distance(corner, at) < reach);
    if (handle) return this.#transform(at, handle.turns);
    const inGroup = editor.groupBox && shapes.contains(editor.groupBox, editor.view.toImage(at));
    const member = hit?.shape === editor.shape && editor.selection.includes(hit.id);
    if (hit && !(inGroup && member)) editor.set({ shapeKey: hit.shape.key, selection: [hit.id] });
    if (hit || inGroup)
      return { ...this.#drag(at), click: () => editor.set({ selection: hit ? [hit.id] : [] }) };
    const place = () => this.actions.placeAwaited(editor.view.toImage(at));
    return { ...this.#pan(at), click: editor.tool === "add" ? useTool : place };
  }

  #pan(from) {
    const move = (at) => {
      this.editor.view.pan(at.x - from.x, at.y - from.y);
      from = at;
    };
    return { move };
  }

  /** Move the selected points by `transform(points, where the pointer is in the image)`. */
  #reshape(transform) {
    const { editor } = this;
    const points = shapes.pick(editor.shape, editor.selection);
    const single = editor.selection.length === 1 ? editor.active : null;
    if (single !== null) editor.gesture = { loupe: points[single] };
    const move = (at) => {
      const positions = transform(points, editor.view.toImage(at));
      editor.gesture = { positions, loupe: positions[single] };
    };
    return { move, end: ({ positions }) => positions && this.actions.move(positions) };
  }

  #drag(from) {
    const start = this.editor.view.toImage(from);
    return this.#reshape((points, to) => shapes.translated(points, to.x - start.x, to.y - start.y));
  }

  #transform(from, turns) {
    const center = shapes.centerOf(this.editor.groupBox);
    const start = this.editor.view.toImage(from);
    const angle = ({ x, y }) => Math.atan2(y - center.y, x - center.x);
    const scale = (to) =>
      Math.max(shapes.distance(to, center) / shapes.distance(start, center), 0.05);
    return this.#reshape((points, to) =>
      shapes.turnedAndScaled(
        points,
        center,
        turns ? angle(to) - angle(start) : 0,
        turns ? 1 : scale(to),
      ),
    );
  }

  #marquee(from, hit) {
    const { editor } = this;
    const start = editor.view.toImage(from);
    const before = editor.selection;
    return {
      move: (at) => (editor.gesture = { marquee: shapes.bounds([start, editor.view.toImage(at)]) }),
      end: ({ marquee }) => {
        const inside = (id) => shapes.contains(marquee, editor.shape.points[id]);
        const caught = shapes.visibleIds(editor.shape, editor.scheme.ids).filter(inside);
        editor.set({ selection: [...new Set([...(before.length > 1 ? before : []), ...caught])] });
      },
      click: () => {
        if (hit?.shape !== editor.shape) return;
        const others = before.filter((id) => id !== hit.id);
        editor.set({ selection: others.length < before.length ? others : [...before, hit.id] });
      },
    };
  }

  /** A curve drawn in one stroke, which is finished when the stroke is, unless clicks began it. */
  #trace(from) {
    const { editor } = this;
    const begun = editor.sketch.length > 0;
    const stroke = [...editor.sketch, editor.view.toImage(from)];
    const move = (at) => {
      stroke.push(editor.view.toImage(at));
      editor.sketch = stroke;
      editor.gesture = { loupe: stroke.at(-1) };
    };
    return { move, end: () => begun || this.tools.finish() };
  }

  #measure(from) {
    const { editor } = this;
    const start = editor.view.toImage(from);
    const move = (at) => {
      editor.sketch = [start, editor.view.toImage(at)];
      editor.gesture = { loupe: editor.sketch[1] };
    };
    const click = () =>
      editor.set({ sketch: editor.sketch.length === 1 ? [editor.sketch[0], start] : [start] });
    return { move, click };
  }

  #hover(at) {
    const { editor } = this;
    const hit = this.#hit(at);
    const hovered = hit?.shape === editor.shape ? hit.id : null;
    const handle = handlesOf(editor).some((corner) => shapes.distance(corner, at) < REACH.mouse);
    const pointing = editor.tool !== "select" || editor.awaited !== undefined;
    this.stage.style.cursor = handle ? "move" : hit || pointing ? "crosshair" : "grab";
    if (hovered === editor.hovered) return;
    editor.hovered = hovered;
    editor.tell("canvas");
  }

  #pinch(event, at) {
    const before = this.#pointers.get(event.pointerId);
    const [, other] = [...this.#pointers].find(([id]) => id !== event.pointerId);
    this.#pointers.set(event.pointerId, at);
    const { view } = this.editor;
    view.pan((at.x - before.x) / 2, (at.y - before.y) / 2);
    const middle = shapes.centerOf(shapes.bounds([at, other]));
    view.zoom(shapes.distance(at, other) / Math.max(shapes.distance(before, other), 1), middle);
    this.editor.tell("canvas");
  }

  /** A trackpad's pinch arrives as a wheel with Ctrl held, in much smaller steps. */
  #wheel(event, at) {
    event.preventDefault();
    const { deltaX, deltaY, deltaMode, ctrlKey, shiftKey } = event;
    const pixels = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const steps = Math.min(Math.max(deltaY * pixels * (ctrlKey ? 5 : 1), -200), 200);
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) this.editor.view.pan(-deltaX, -deltaY);
    else this.editor.view.zoom(Math.exp(-steps / 500), at);
    this.editor.tell("canvas");
  }

  #doubleClick(at) {
    const { editor } = this;
    if (editor.tool !== "select") return this.tools.finish();
    const hit = this.#hit(at);
    const contour = hit && editor.scheme.contours.find((ids) => ids.includes(hit.id));
    if (contour) editor.set({ selection: [...new Set(contour)] });
  }
}

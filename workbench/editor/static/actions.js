// What a person can do to the shapes, whichever key, button or gesture asks for it.

import { newKey } from "./api.js";
import { counted } from "./dom.js";
import * as shapes from "./shapes.js";

export class Actions {
  #nudged = null;

  constructor(editor, assist, queue, requestBox) {
    Object.assign(this, { editor, assist, queue, requestBox });
  }

  /** Put points at `positions`, pin them, and let the others follow. */
  move(positions, verb = "Moved", amend = false) {
    const { editor } = this;
    const { shape } = editor;
    const ids = Object.keys(positions);
    // Only a shape that is moved as it is stays the model's. Points on a drawn curve are placed.
    const whole =
      verb !== "Spaced" &&
      ids.length > 2 &&
      ids.length === shapes.visibleIds(shape, editor.scheme.ids).length;
    const carried =
      whole && ids.every((id) => shapes.isVisible(shape.points[id])) && !shape.accepted;
    const moved = (carried ? shapes.shift : shapes.place)(shape, positions);
    const action = `${verb} ${whole && verb === "Moved" ? "the shape" : editor.nameOf(ids)}`;
    editor.edit(moved, action, { drags: amend ? 0 : 1, amend });
    this.assist.refit(carried ? moved.points : shape.points);
  }

  placeAwaited(position) {
    const id = this.editor.awaited;
    if (id === undefined) return this.editor.set({ selection: [] });
    this.editor.selection = [id];
    this.move({ [id]: position }, "Placed");
  }

  nudge(dx, dy) {
    const { editor } = this;
    const points = shapes.pick(editor.shape, editor.selection);
    if (!Object.keys(points).length)
      return (editor.view.pan(-40 * dx, -40 * dy), editor.tell("canvas"));
    const lastStep = () => editor.sheet.steps.past.at(-1);
    const goesOn = this.#nudged?.step === lastStep() && this.#nudged?.ids === editor.selection;
    this.move(
      shapes.translated(points, dx, dy),
      "Nudged",
      goesOn && !editor.sheet.steps.future.length,
    );
    this.#nudged = { step: lastStep(), ids: editor.selection };
  }

  toggleHidden() {
    const { shape, selection } = this.editor;
    if (!selection.length) return;
    const changed = shapes.toggleHidden(shape, selection);
    const verb = changed.points[selection[0]]?.hidden ? "Marked hidden" : "Marked visible";
    this.editor.edit(changed, `${verb}: ${this.editor.nameOf(selection)}`);
  }

  /** Absent points become unplaced again. With nothing selected, the awaited point is meant. */
  toggleAbsent() {
    const { editor } = this;
    const { shape, selection, awaited } = editor;
    const ids = selection.length ? selection : [awaited].filter((id) => id !== undefined);
    if (!ids.length) return;
    const back = ids.every((id) => shapes.stateOf(shape.points[id]) === "absent");
    const changed = (back ? shapes.release : shapes.markAbsent)(shape, ids);
    editor.selection = [];
    editor.edit(changed, `Marked ${back ? "present" : "absent"}: ${editor.nameOf(ids)}`);
    if (back) this.assist.refit(shape.points);
  }

  release() {
    const { shape, selection } = this.editor;
    if (!selection.length || !this.#isOpen()) return;
    this.editor.edit(shapes.release(shape, selection), `Unpinned ${this.editor.nameOf(selection)}`);
    this.assist.refit(shape.points);
  }

  select(ids) {
    const point = this.editor.shape.points[ids.at(-1)];
    if (shapes.isVisible(point) && ids.length === 1) this.editor.view.reveal(point);
    this.editor.set({ selection: ids });
  }

  /** Select the point after the active one in `ids`, going round. */
  selectNext(ids, direction = 1) {
    const index = ids.indexOf(this.editor.active);
    const next = index < 0 ? Math.min(direction, 0) : (index + direction) % ids.length;
    if (ids.length) this.select([ids.at(next)]);
  }

  selectLeastCertain() {
    const ids = shapes.byUncertainty(this.editor.shape, this.editor.scheme.ids);
    if (!ids.length) this.editor.say("No point here is a model's suggestion.");
    this.selectNext(ids);
  }

  travel(way) {
    this.assist.cancel();
    this.editor.sheet[way]();
    this.editor.set({ gesture: {}, notice: null });
  }

  async accept(anyway = false) {
    const { editor } = this;
    const { sheet } = editor;
    const begun = sheet.shapes.filter((shape) => !shapes.isBlank(shape));
    if (!begun.length)
      return editor.say("There is nothing to accept yet. Place the points, or skip.");
    const unready = !anyway && begun.find((shape) => this.#objection(shape));
    if (unready) {
      editor.set({ shapeKey: unready.key, selection: [] });
      return editor.say(this.#objection(unready), {
        actions: { "Accept anyway": () => this.accept(true) },
      });
    }
    this.assist.cancel();
    const wasDone = begun.every((shape) => shape.accepted);
    if (!wasDone) sheet.change(begun.map(shapes.accept), "Accepted");
    // This also takes back a request to look at the image first.
    if (sheet.image.skipped || sheet.image.urgent) sheet.describe({ skipped: false });
    await this.#advance(wasDone);
  }

  /** Why a shape may not be meant as a label yet, if there is a reason. */
  #objection(shape) {
    const { editor } = this;
    const { ids } = editor.scheme;
    const unplaced = shapes.unplacedIds(shape, ids);
    if (unplaced.length) return `Still to place: ${editor.nameOf(unplaced)}.`;
    const outside = ids
      .map((id) => shape.points[id])
      .filter((point) => !shapes.isPinned(point) && !shapes.contains(editor.sheet.frame, point));
    // A few may well lie there, as the chin of a closely cropped face does.
    if (outside.length > ids.length / 4)
      return `The suggestion has ${counted(outside.length, "point")} outside the photo.`;
  }

  async skip() {
    const { sheet } = this.editor;
    if (sheet.status === "skipped") return sheet.describe({ skipped: false });
    sheet.describe({ skipped: sheet.status !== "accepted" });
    await this.#advance(sheet.status === "accepted");
  }

  /** With nothing left to label, someone who is checking finished images goes on in file order. */
  async #advance(wasDone) {
    this.editor.useTool("select");
    if (await this.queue.advance()) return;
    if (wasDone && this.queue.canStep(1)) return this.queue.step(1);
    this.editor.say("No other image needs labels. The Review page looks for slips in these.");
  }

  /** Take the previous image's points as suggestions, for those that are not placed here. */
  async copyPrevious() {
    const { editor, queue } = this;
    const { sheet } = editor;
    if (!this.#isOpen()) return;
    const { previous } = sheet.image;
    const source = queue.previousSheet ?? (previous && (await editor.get(`images/${previous}`)));
    const earlier = source?.shapes?.[sheet.shapes.indexOf(editor.shape)] ?? source?.shapes?.[0];
    if (!earlier || shapes.isBlank(earlier)) return editor.say("The previous image has no points.");
    if (editor.sheet !== sheet) return;
    const corner = { x: -0.5, y: -0.5 };
    const scale = sheet.image.width / source.image.width;
    const points = shapes.turnedAndScaled(
      shapes.pick(earlier, editor.scheme.ids),
      corner,
      0,
      scale,
    );
    this.assist.cancel();
    editor.edit(shapes.suggest(editor.shape, { points }), "Copied from the previous image");
  }

  suggestAgain() {
    return this.#isOpen() && this.assist.fitAgain();
  }

  drawBox() {
    this.requestBox(this.editor.sheet.image.id);
  }

  /** A box on an accepted shape's image starts another object, and leaves that one alone. */
  fitInBox(box) {
    if (this.editor.shape.accepted) this.addObject();
    return this.assist.fitAgain(box);
  }

  showGuess() {
    const { shape } = this.editor;
    this.editor.edit(shapes.suggest(shape, shape.guess), "Took the model's guess");
  }

  addObject() {
    const { editor } = this;
    const shape = editor.sheet.shapes.find(shapes.isBlank) ?? shapes.blank(newKey());
    if (!editor.sheet.shapes.includes(shape)) editor.sheet.shapes = [...editor.sheet.shapes, shape];
    editor.set({ shapeKey: shape.key, selection: [] });
    editor.showImage();
    editor.say("Click the new object's first points, or draw a box around it.", {
      actions: { "Draw a box": () => this.drawBox() },
    });
  }

  removeObject() {
    const { sheet, shape } = this.editor;
    this.assist.cancel();
    sheet.change(
      sheet.shapes.filter((other) => other !== shape),
      "Removed an object",
    );
    this.editor.selection = [];
    this.editor.say("The object is removed.", { actions: { Undo: () => this.travel("undo") } });
  }

  nextObject() {
    const all = this.editor.sheet.shapes;
    const next = all[(all.indexOf(this.editor.shape) + 1) % all.length];
    this.chooseObject(next.key);
  }

  /** Make an object the current one and, if it has rivals for the stage, zoom to it. */
  chooseObject(key) {
    const { editor } = this;
    editor.set({ shapeKey: key, selection: [] });
    if (editor.sheet.shapes.length > 1) editor.showShapes(true, [editor.shape]);
  }

  /** Bring back a version from the history. An accepted object stays accepted where it can. */
  restore(version) {
    const { sheet } = this.editor;
    const index = sheet.shapes.findIndex(({ key }) => key === version.key);
    const reviewed = Object.values(version.points).every(shapes.isPinned);
    const shape = {
      ...version,
      accepted: version.accepted || (reviewed && !!sheet.shapes[index]?.accepted),
    };
    const others = sheet.shapes.filter((other) => !shapes.isBlank(other));
    this.assist.cancel();
    const all = index < 0 ? [...others, shape] : sheet.shapes.with(index, shape);
    sheet.change(all, "Restored an earlier version", { restored: true });
    this.editor.set({ shapeKey: shape.key, notice: null, gesture: {} });
  }

  #isOpen() {
    const { accepted } = this.editor.shape;
    if (accepted) this.editor.say("This object is accepted, so only you move its points.");
    return !accepted;
  }
}

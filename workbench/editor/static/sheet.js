// One open image: its shapes, and the edits that each change to them puts into the outbox.

import { newKey } from "./api.js";
import { blank, isBlank } from "./shapes.js";
import { record, stepsOf } from "./undo.js";

// A longer pause is a break, and does not count as time spent on the image.
const MOST_IDLE_SECONDS = 30;

export class Sheet {
  /** Whether the person has changed anything since the image was opened. */
  touched = false;
  #stored;
  #clock = performance.now();

  /** `data` is the server's answer; `unsent` are edits that it may not have included. */
  constructor(data, unsent, outbox, pointIds) {
    this.image = data.image;
    this.heads = { ...data.heads };
    this.shapes = data.shapes;
    this.outbox = outbox;
    this.pointIds = pointIds;
    for (const edit of unsent) this.#replay(edit);
    if (!this.shapes.length) this.shapes = [blank(newKey())];
    this.#stored = new Map(this.shapes.filter((s) => s.key in this.heads).map((s) => [s.key, s]));
    this.steps = stepsOf(`${outbox.project}/${this.image.id}`, this.heads);
  }

  /** The photo's box. A pixel's center is at whole coordinates. */
  get frame() {
    return { left: -0.5, top: -0.5, width: this.image.width, height: this.image.height };
  }

  get status() {
    if (this.shapes.some((shape) => shape.accepted)) return "accepted";
    if (this.image.skipped) return "skipped";
    return this.#stored.size ? "draft" : "unlabelled";
  }

  /** Take a step that can be undone. With `amend`, it is part of the step before. */
  change(shapes, action, { drags = 0, amend = false, restored = false } = {}) {
    if (!amend) record(this.steps, { shapes: this.shapes, action });
    this.#show(shapes, { action: amend ? "" : action, drags, restored });
  }

  undo() {
    return this.#travel(this.steps.past, this.steps.future, "Undid");
  }

  redo() {
    return this.#travel(this.steps.future, this.steps.past, "Redid");
  }

  /** Change what belongs to the image itself: `skipped`, or `scaleBar`. */
  describe(values) {
    this.image = { ...this.image, ...values };
    this.outbox.push({ key: newKey(), image: this.image.id, digest: this.image.digest, values });
  }

  #travel(from, to, verb) {
    const step = from.pop();
    if (!step) return null;
    to.push({ shapes: this.shapes, action: step.action });
    this.#show(step.shapes, { action: `${verb}: ${step.action}` });
    return step;
  }

  #show(shapes, about) {
    this.shapes = shapes.length ? shapes : [blank(newKey())];
    this.touched = true;
    const kept = shapes.filter((shape) => !isBlank(shape));
    for (const shape of this.#stored.values()) {
      if (!kept.some(({ key }) => key === shape.key)) this.#send(shape, "removed", about);
    }
    for (const shape of kept) {
      const before = this.#stored.get(shape.key);
      if (before?.accepted === shape.accepted && sameJson(before.points, shape.points)) continue;
      const unaccepted = before?.accepted ? "withdrawn" : "draft";
      this.#send(shape, shape.accepted ? "accepted" : unaccepted, about);
      about = { ...about, drags: 0 };
    }
  }

  #send(shape, state, about) {
    const [key, now] = [newKey(), performance.now()];
    this.outbox.push({
      key,
      image: this.image.id,
      digest: this.image.digest,
      object: shape.key,
      parent: this.heads[shape.key] ?? null,
      state,
      pointIds: this.pointIds(),
      points: shape.points,
      seconds: Math.min((now - this.#clock) / 1000, MOST_IDLE_SECONDS),
      ...about,
    });
    this.#clock = now;
    this.heads[shape.key] = key;
    if (state === "removed") this.#stored.delete(shape.key);
    else this.#stored.set(shape.key, shape);
  }

  #replay(edit) {
    if (edit.values) {
      this.image = { ...this.image, ...edit.values };
      return;
    }
    // The first edit of an image stored the suggestions that were on show; fresh ones give way.
    const stored = this.shapes.filter(({ key }) => key in this.heads);
    const index = stored.findIndex(({ key }) => key === edit.object);
    const { points, state } = edit;
    const shape = {
      ...(stored[index] ?? blank(edit.object)),
      points,
      accepted: state === "accepted",
    };
    const replacement = state === "removed" ? [] : [shape];
    this.shapes =
      index < 0 ? [...stored, ...replacement] : stored.toSpliced(index, 1, ...replacement);
    this.heads[edit.object] = edit.key;
  }
}

const sameJson = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);

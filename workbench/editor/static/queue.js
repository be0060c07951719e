// Going from image to image. The likely next ones are fetched ahead, with their suggestions.

import { NO_SCHEME } from "./editor.js";
import { Photo } from "./photo.js";
import { Sheet } from "./sheet.js";

export class Queue {
  photo = null;
  /** The image that was open before this one, to copy from. */
  previousSheet = null;
  loading = false;
  #ahead = new Map();
  #back = [];
  #forward = [];

  constructor(editor) {
    this.editor = editor;
  }

  /** Open an image by id, or the first that needs labels. */
  start(imageId) {
    return this.#go(() => this.#load(imageId ? `images/${imageId}` : "queue"));
  }

  openAt(position) {
    this.#forward = [];
    return this.#go(() => this.#load("queue", { position }));
  }

  /** Show the image as the server has it now. */
  reload() {
    return this.#go(() => this.#load(`images/${this.editor.sheet.image.id}`), true);
  }

  /** On to the next image that needs labels; false if there is no other. */
  async advance() {
    const { id } = this.editor.sheet.image;
    this.#forward = [];
    const moved = await this.#go(() => this.#take("queue", { after: id }));
    if (moved) this.#back.push(id);
    return moved;
  }

  /** Back along the way that the queue came, or else in file order. */
  step(direction) {
    if (this.loading) return;
    const { image } = this.editor.sheet;
    const [from, to] = direction < 0 ? [this.#back, this.#forward] : [this.#forward, this.#back];
    const retraced = from.pop();
    if (retraced) to.push(image.id);
    else to.length = 0;
    const id = retraced ?? (direction < 0 ? image.previous : image.next);
    return id && this.#go(() => this.#take(`images/${id}`));
  }

  canStep(direction) {
    const { previous, next } = this.editor.sheet.image;
    return Boolean(direction < 0 ? this.#back.length || previous : this.#forward.length || next);
  }

  prefetch() {
    const { id, next } = this.editor.sheet.image;
    this.drop();
    // Until the server has the last edits, it may offer the image that was just accepted.
    const flushed = this.editor.outbox.flush();
    const queued = flushed.then(() => this.#load("queue", { after: id })).catch(() => null);
    const following = (loaded) =>
      loaded?.data.image?.id === next ? loaded : this.#load(`images/${next}`);
    this.#ahead.set("queue", queued);
    if (next)
      this.#ahead.set(
        `images/${next}`,
        queued.then(following).catch(() => null),
      );
  }

  drop() {
    for (const loading of this.#ahead.values()) {
      loading.then((loaded) => !loaded?.taken && loaded?.photo?.close());
    }
    this.#ahead.clear();
  }

  async #take(path, query) {
    const loading = this.#ahead.get(path);
    this.#ahead.delete(path);
    const loaded = await loading;
    if (loaded) loaded.taken = true;
    if (loaded?.data.image && !loaded.data.provisional) return loaded;
    // Without a model, the image that was just accepted shapes the suggestion.
    await this.editor.outbox.flush();
    try {
      const fresh = await this.#load(path, query);
      loaded?.photo?.close();
      return fresh;
    } catch (error) {
      if (loaded) return loaded;
      throw error;
    }
  }

  async #load(path, query) {
    const { editor } = this;
    const unsent = [...editor.outbox.waiting];
    const data = await editor.get(path, query);
    if (!data.image) return { data };
    const photo = data.trouble ? null : await Photo.load(editor.project, data.image);
    return { data, photo, unsent: unsent.filter((edit) => edit.image === data.image.id) };
  }

  async #go(load, stay = false) {
    if (this.loading) return false;
    this.loading = true;
    this.editor.tell();
    try {
      const loaded = await load();
      if (loaded.data.image) this.#open(loaded, stay);
      return Boolean(loaded.data.image);
    } finally {
      this.loading = false;
      this.editor.tell();
    }
  }

  #open({ data, photo, unsent }, stay) {
    const { editor } = this;
    const edits = new Set([...unsent, ...editor.outbox.waitingFor(data.image.id)]);
    const sheet = new Sheet(data, edits, editor.outbox, () => editor.scheme.ids);
    if (!stay) this.previousSheet = editor.sheet;
    this.photo?.close();
    this.photo = photo;
    if (photo) photo.onTile = () => editor.tell("photo");
    if ((data.scheme?.id ?? 0) >= (editor.scheme.id ?? 0)) editor.scheme = data.scheme ?? NO_SCHEME;
    editor.set({ sheet, shapeKey: null, selection: [], sketch: [], gesture: {}, hovered: null });
    editor.notice = data.trouble ? { text: data.trouble, kind: "warning", actions: {} } : null;
    if (!stay) editor.showShapes();
    editor.tell("photo");
    const address = new URL(location);
    address.searchParams.set("image", data.image.id);
    for (const name of ["points", "object", "tool"]) address.searchParams.delete(name);
    history.replaceState(history.state, "", address);
    editor.tell("opened");
    this.prefetch();
  }
}

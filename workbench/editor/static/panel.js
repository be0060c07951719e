// The side panel: the objects and their points, the image's history, and the session.

import { button, element, icon, refill, setText } from "./dom.js";
import { sessionReport } from "./session.js";
import * as shapes from "./shapes.js";

const SOURCES = { import: "Imported", model: "Suggested by a model" };

export class Panel {
  tab = "points";
  #versions = [];
  #revealed;

  constructor(root, parts) {
    Object.assign(this, { root, parts, editor: parts.editor });
    this.$ = (selector) => root.querySelector(selector);
    for (const tab of root.querySelectorAll("[role=tab]"))
      tab.onclick = () => this.show(tab.dataset.tab);
    const refresh = () => this.tab === "history" && this.#loadHistory();
    this.editor.addEventListener("opened", () => ((this.#versions = []), refresh()));
    this.editor.addEventListener("saved", refresh);
  }

  show(tab) {
    this.tab = tab;
    if (tab === "history") this.#loadHistory();
    this.editor.tell();
  }

  render() {
    const { editor } = this;
    if (!editor.sheet) return;
    for (const tab of this.root.querySelectorAll("[role=tab]"))
      tab.ariaSelected = tab.dataset.tab === this.tab;
    for (const page of this.root.querySelectorAll("[role=tabpanel]"))
      page.hidden = page.dataset.tab !== this.tab;
    if (this.tab === "points") this.#renderPoints();
    if (this.tab === "history")
      refill(this.$(".versions"), [this.#versions], () => this.#versionRows());
    if (this.tab === "session" && editor.status) {
      refill(this.$(".session"), [JSON.stringify(editor.status.session)], () =>
        sessionReport(editor.status.session),
      );
    }
  }

  #renderPoints() {
    const { editor } = this;
    const { scheme, shape, sheet, selection, awaited } = editor;
    const keys = sheet.shapes.map(({ key }) => key);
    refill(this.$(".objects"), [keys.join(), shape.key], () =>
      keys.map((key, i) => this.#objectButton(key, i)),
    );
    const list = this.$(".points");
    // Rows are kept while points are added, so that a name can be typed meanwhile.
    const rows = new Map([...list.children].map((row) => [Number(row.dataset.id), row]));
    for (const [id, row] of rows) if (!scheme.ids.includes(id)) row.remove();
    scheme.ids.forEach((id, index) => {
      const row = rows.get(id) ?? this.#pointRow(id);
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
      const state = shapes.stateOf(shape.points[id]);
      const radius = state === "suggested" && shape.radii[id];
      const [, name, detail, remove] = row.children;
      if (row.dataset.state !== state) row.dataset.state = state;
      row.ariaSelected = selection.includes(id);
      row.classList.toggle("awaited", id === awaited && editor.tool === "select");
      if (name.value !== scheme.names[id] && !name.matches(":focus")) name.value = scheme.names[id];
      name.readOnly = editor.tool !== "add" && !name.matches(":focus");
      remove.hidden = editor.tool !== "add" || !this.parts.tools.added.has(id);
      setText(detail, radius ? `±${radius.toFixed(1)} px` : state === "placed" ? "" : state);
    });
    const wanted = editor.active ?? awaited;
    if (wanted !== this.#revealed)
      list.querySelector(`[data-id="${wanted}"]`)?.scrollIntoView({ block: "nearest" });
    this.#revealed = wanted;
  }

  #objectButton(key, index) {
    const node = button(String(index + 1), () => this.parts.actions.chooseObject(key));
    return Object.assign(node, {
      ariaPressed: key === this.editor.shape.key,
      ariaLabel: `Object ${index + 1}`,
    });
  }

  #pointRow(id) {
    const { editor, actions, tools } = this.parts;
    const name = element("input", {
      ariaLabel: "Name",
      title: "Double-click to rename",
      maxLength: 80,
    });
    name.onchange = () => tools.rename(id, name.value);
    name.onkeydown = ({ key }) => key === "Enter" && name.blur();
    name.onmousedown = (event) => name.readOnly && event.preventDefault();
    name.onfocus = () => name.select();
    name.onblur = () => editor.tell();
    const remove = Object.assign(
      button(icon("close"), () => tools.remove(id)),
      { ariaLabel: "Remove point" },
    );
    const row = element("li", { role: "option" }, element("b"), name, element("small"), remove);
    row.dataset.id = id;
    row.onclick = ({ shiftKey }) =>
      actions.select(shiftKey ? [...new Set([...editor.selection, id])] : [id]);
    row.ondblclick = () => ((name.readOnly = false), name.focus());
    row.onpointerenter = () => ((editor.hovered = id), editor.tell("canvas"));
    row.onpointerleave = () => ((editor.hovered = null), editor.tell("canvas"));
    return row;
  }

  #loadHistory() {
    const { editor } = this;
    const { sheet } = editor;
    editor.attempt(async () => {
      const { versions } = await editor.get(`images/${sheet.image.id}/history`);
      if (editor.sheet === sheet) this.#versions = versions;
      editor.tell();
    });
  }

  #versionRows() {
    const { editor, actions } = this.parts;
    if (!this.#versions.length)
      return [element("p", {}, "Every change to this image will be listed here.")];
    const preview = (version) => ((editor.gesture = { version }), editor.tell("canvas"));
    return this.#versions.map((version) => {
      const when = new Date(1000 * version.time).toLocaleString([], {
        dateStyle: "short",
        timeStyle: "medium",
      });
      const notes = [
        when,
        version.object && `object ${version.object}`,
        version.rival && "other version",
      ];
      const text = element("span", {}, version.action || SOURCES[version.source] || "Edited");
      const about = element(
        "div",
        {},
        text,
        element("small", {}, notes.filter(Boolean).join(" · ")),
      );
      const restore = button("Restore", () => actions.restore(version.shape), "outlined");
      const row = element("li", {}, about, version.current ? element("small", {}, "now") : restore);
      row.classList.toggle("rival", version.rival);
      row.onpointerenter = () => preview(version.shape);
      row.onpointerleave = () => preview(undefined);
      return row;
    });
  }
}

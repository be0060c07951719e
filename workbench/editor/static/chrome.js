// The bars around the stage: where one is, whether it is saved, the tools, hints and notices.

import { POINTER_HELP } from "./commands.js";
import { button, counted, element, icon, refill, setText } from "./dom.js";
import { toolOptions } from "./options.js";
import * as shapes from "./shapes.js";

const STATUS = {
  unlabelled: "Not labelled",
  draft: "Draft",
  accepted: "Accepted",
  skipped: "Skipped",
};
const HINTS = {
  add: "Click each landmark in order, and name it in the list. Press Enter when all are there.",
  connect:
    "Click points one after another. Click the first again to close the contour, or press Enter.",
  curve: "Draw along the curve, or click along it and press Enter.",
  scale: "Drag from one end of the scale bar to the other.",
};

export class Chrome {
  constructor(root, parts) {
    Object.assign(this, { root, parts, editor: parts.editor });
    this.$ = (selector) => root.querySelector(selector);
  }

  /** Tie the buttons to `commands`, which `run` carries out. */
  connect(commands, run) {
    const { editor, queue, actions } = this.parts;
    this.run = run;
    for (const node of this.root.querySelectorAll("[data-command]")) {
      const command = commands.find(({ name }) => name === node.dataset.command);
      node.title = `${command.label} (${command.keys[0]})`;
      if (!node.querySelector("span")) node.ariaLabel = command.label;
      node.onclick = (event) => run(() => command.run(event));
    }
    this.$(".accept").onclick = () => run(() => actions.accept());
    this.$(".position").onchange = ({ target }) => {
      if (target.reportValidity()) run(() => queue.openAt(target.valueAsNumber));
      target.blur();
    };
    for (const slider of this.root.querySelectorAll("[data-option]")) {
      slider.oninput = () =>
        editor.setOptions({ [slider.dataset.option]: 2 ** slider.valueAsNumber });
      slider.onpointerup = () => slider.blur();
    }
    this.$(".reset").onclick = () => editor.setOptions({ brightness: 1, contrast: 1 });
    this.$(".help .groups").append(...helpOf(commands));
    this.$(".help").onclick = () => this.toggleHelp();
  }

  toggleHelp() {
    const help = this.$(".help");
    if (help.open) help.close();
    else help.showModal();
  }

  render() {
    this.#renderNotice();
    if (!this.editor.sheet) return;
    this.#renderPlace();
    this.#renderSaved();
    this.#renderButtons();
    setText(this.$(".hint"), this.#hint());
    setText(this.$(".model"), describeModel(this.editor.status));
    toolOptions(this.$(".tool-options"), this.parts);
  }

  #renderPlace() {
    const { image, status } = this.editor.sheet;
    const position = this.$(".position");
    if (!position.matches(":focus"))
      Object.assign(position, { value: image.position, max: image.total });
    position.style.width = `${String(image.total).length + 2}ch`;
    setText(this.$(".total"), `of ${image.total.toLocaleString("en")}`);
    setText(this.$(".name"), image.name);
    this.$(".name").title = `${image.name}, ${image.width} × ${image.height}`;
    const begun = this.editor.sheet.shapes.filter((shape) => !shapes.isBlank(shape));
    const done = begun.filter((shape) => shape.accepted).length;
    const partly = done > 0 && done < begun.length;
    setText(this.$(".status"), partly ? `${done} of ${begun.length} accepted` : STATUS[status]);
    this.$(".status").dataset.state = partly ? "draft" : status;
    setText(this.$(".accept span"), begun.length > 1 ? `Accept all ${begun.length}` : "Accept");
    setText(this.$("[data-command=skip] span"), status === "skipped" ? "Unskip" : "Skip");
  }

  #renderSaved() {
    const { waiting, trouble, fragile } = this.editor.outbox;
    const node = this.$(".saved");
    const state = !waiting.length ? "saved" : trouble ? "waiting" : "saving";
    const kept = fragile ? "Keep this tab open" : "Kept in this browser";
    const [symbol, text] = {
      saved: ["check_circle", "Saved"],
      saving: ["sync", "Saving…"],
      waiting: ["cloud_off", `${kept}: ${counted(waiting.length, "edit")} to save`],
    }[state];
    node.dataset.state = state;
    refill(node, [text], () => [icon(symbol), element("span", {}, text)]);
  }

  #renderButtons() {
    const { editor, queue } = this.parts;
    const { steps } = editor.sheet;
    const command = (name) => this.$(`[data-command=${name}]`);
    command("undo").disabled = !steps.past.length;
    command("redo").disabled = !steps.future.length;
    command("previous").disabled = !queue.canStep(-1);
    command("next").disabled = !queue.canStep(1);
    for (const tool of ["select", ...Object.keys(HINTS)])
      command(tool).ariaPressed = editor.tool === tool;
    for (const option of ["refit", "names", "radii"])
      command(option).ariaPressed = editor.options[option];
    for (const slider of this.root.querySelectorAll("[data-option]")) {
      slider.value = Math.log2(editor.options[slider.dataset.option]);
    }
  }

  #hint() {
    const { tool, shape, scheme, awaited, selection, active, options, outbox, sheet } = this.editor;
    if (outbox.trouble && outbox.waiting.length) return outbox.trouble;
    if (tool === "scale" && sheet.image.scale) {
      return `${HINTS.scale} The scale is now ${sheet.image.scale.toPrecision(4)} a pixel.`;
    }
    if (tool !== "select") return HINTS[tool];
    if (!scheme.ids.length) return "Press P, then click on the photo to make the first points.";
    if (awaited !== undefined) {
      const number = `${scheme.ids.indexOf(awaited) + 1} of ${scheme.ids.length}`;
      return `Click to place ${this.editor.nameOf([awaited])} (${number}).`;
    }
    if (selection.length > 1)
      return `${selection.length} points: drag to move, or use the handles to scale and turn.`;
    const point = shape.points[active];
    if (shapes.isVisible(point)) {
      const radius = !shapes.isPinned(point) && shape.radii[active];
      const sure = radius ? ` · within ${radius.toFixed(1)} px, 9 times in 10` : "";
      return `${this.editor.nameOf([active])} · ${point.x.toFixed(1)}, ${point.y.toFixed(1)}${sure}`;
    }
    if (shape.accepted) return "Accepted. A correction counts at once.";
    if (shape.doubtful) return "The model doubts this fit. Check every point.";
    const drag = `Drag the points that are off${options.refit ? "" : " (refitting is off)"}`;
    return sheet.shapes.length > 1
      ? `${drag}. O shows the next object, and Enter accepts them all.`
      : `${drag}, then press Enter.`;
  }

  #renderNotice() {
    const { editor } = this;
    const failed =
      editor.sheet &&
      editor.tool === "select" &&
      shapes.isBlank(editor.shape) &&
      editor.shape.guess;
    const notice = editor.notice ?? (failed ? this.#failedFit : null);
    const node = this.$(".notice");
    node.hidden = !notice;
    if (!notice) return;
    node.dataset.kind = notice.kind;
    const act = (action) => () => (editor.set({ notice: null }), this.run(action));
    const close = Object.assign(
      button(icon("close"), () => editor.set({ notice: null })),
      { ariaLabel: "Close" },
    );
    refill(node, [notice], () => [
      element("span", {}, notice.text),
      ...Object.entries(notice.actions).map(([label, action]) =>
        button(label, act(action), "outlined"),
      ),
      ...(notice === this.#failedFit ? [] : [close]),
    ]);
  }

  #failedFit = {
    kind: "warning",
    text: "The model found no good fit. Click the first points, or:",
    actions: {
      "Draw a box": () => this.parts.actions.drawBox(),
      "Show its guess": () => this.parts.actions.showGuess(),
    },
  };
}

function describeModel(status) {
  if (!status) return "";
  const { assistant, training } = status;
  return training
    ? `${assistant.label} · training ${Math.round(100 * training.progress)}%`
    : assistant.label;
}

function helpOf(commands) {
  const keysOf = ({ name, keys }) => (name === "nudge" ? ["Arrows"] : keys.slice(0, 2));
  const row = (keys, label) => [element("dt", {}, ...keys), element("dd", {}, label)];
  const section = (title, rows) =>
    element("section", {}, element("h3", {}, title), element("dl", {}, ...rows.flat()));
  const groups = [...Map.groupBy(commands, ({ group }) => group)].map(([title, members]) =>
    section(
      title,
      members.map((c) =>
        row(
          keysOf(c).map((key) => element("kbd", {}, key)),
          c.label,
        ),
      ),
    ),
  );
  return [
    section(
      "Pointer",
      POINTER_HELP.map(([gesture, label]) => row([gesture], label)),
    ),
    ...groups,
  ];
}

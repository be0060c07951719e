// Puts the editor together inside its Streamlit component, once, however often Streamlit calls.

import { Actions } from "./actions.js";
import { Assist } from "./assist.js";
import { Chrome } from "./chrome.js";
import { commandsOf, keyName } from "./commands.js";
import { Editor } from "./editor.js";
import { Gestures } from "./gestures.js";
import { Panel } from "./panel.js";
import { Queue } from "./queue.js";
import { Stage } from "./stage.js";
import { Tools } from "./tools.js";
import { Watch } from "./watch.js";

const REPEATING = [
  "nudge",
  "undo",
  "redo",
  "next",
  "previous",
  "nextPoint",
  "previousPoint",
  "zoomIn",
  "zoomOut",
];
const mounted = new WeakMap();

/** Returns the function that takes the editor down again. */
export function mount(component) {
  const root = component.parentElement.querySelector(".editor");
  if (!mounted.has(root)) mounted.set(root, assemble(root, component.data));
  const instance = mounted.get(root);
  instance.update(component);
  return instance.close;
}

function assemble(root, data) {
  const closing = new AbortController();
  const { signal } = closing;
  let streamlit;
  const editor = new Editor(data.project);
  const [assist, queue] = [new Assist(editor), new Queue(editor)];
  const actions = new Actions(editor, assist, queue, (image) =>
    streamlit.setTriggerValue("box", image),
  );
  const parts = { editor, assist, queue, actions, tools: new Tools(editor, actions) };
  const stage = new Stage(root.querySelector(".stage"), editor, queue);
  parts.gestures = new Gestures(stage.element, editor, actions, parts.tools);
  parts.panel = new Panel(root, parts);
  parts.chrome = new Chrome(root, parts);
  parts.watch = new Watch(parts, signal);

  const commands = commandsOf(parts);
  const run = async (work) => {
    // Leaving the image first would lose the points that are on their way.
    if (parts.tools.busy) await parts.tools.settled();
    if (editor.sheet && !queue.loading) await editor.attempt(work);
  };
  parts.chrome.connect(commands, run);
  connectSettings(root, parts);
  addEventListener("keydown", (event) => pressKey(event, root, commands, parts, run), {
    capture: true,
    signal,
  });
  // A clicked button would otherwise keep the focus, and with it the Enter key.
  root.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  renderOnChange(root, parts);
  const started = editor.attempt(() => begin(parts, data));
  root.parts = parts; // For tests and benchmarks.

  let lastBox = data.box?.key;
  return {
    update(component) {
      streamlit = component;
      const { box } = component.data;
      if (!box || box.key === lastBox) return;
      lastBox = box.key;
      started.then(
        () =>
          editor.sheet.image.id === box.image && editor.attempt(() => actions.fitInBox(box.box)),
      );
    },
    close() {
      mounted.delete(root);
      closing.abort();
      stage.close();
      queue.drop();
    },
  };
}

async function begin({ editor, queue }, { image, object, points, tool }) {
  await editor.outbox.flush();
  await queue.start(image);
  const shapeKey = editor.sheet.shapes.find(({ id }) => id === object)?.key;
  editor.set({ shapeKey, selection: points.filter((id) => editor.scheme.ids.includes(id)) });
  if (tool === "add" || !editor.scheme.ids.length) editor.useTool("add");
}

function renderOnChange(root, { editor, assist, queue, tools, chrome, panel }) {
  let frame = null;
  editor.addEventListener("change", () => {
    root.ariaBusy = queue.loading || assist.busy || tools.busy || !editor.sheet;
    root.classList.toggle("loading", queue.loading);
    frame ??= requestAnimationFrame(() => {
      frame = null;
      chrome.render();
      panel.render();
    });
  });
}

function connectSettings(root, { editor, watch }) {
  const [order, automatic] = [root.querySelector(".order"), root.querySelector(".automatic")];
  order.onchange = automatic.onchange = ({ target }) => {
    target.blur();
    editor.attempt(() =>
      watch.changeSettings({ order: order.value, automatic: automatic.checked }),
    );
  };
  let shown;
  editor.addEventListener("change", () => {
    const settings = JSON.stringify(editor.status?.settings);
    if (settings === shown) return;
    shown = settings;
    ({ order: order.value, automatic: automatic.checked } = editor.status.settings);
  });
}

function pressKey(event, root, commands, { gestures }, run) {
  const target = event.composedPath()[0];
  const name = keyName(event);
  const command = commands.find(({ keys }) => keys.includes(name));
  const typing = target.matches?.("input:not([readonly]), select, textarea, [contenteditable]");
  const activating = name === "Enter" && target.matches?.("button, a, summary");
  const covered =
    document.querySelector("[role=dialog]") || (root.querySelector(".help").open && name !== "?");
  if (!command || typing || activating || covered) return;
  event.preventDefault();
  event.stopPropagation(); // R and C are Streamlit's own keys too.
  if (gestures.active && command.group !== "View" && command.name !== "escape") return;
  if (!event.repeat || REPEATING.includes(command.name)) run(() => command.run(event));
}

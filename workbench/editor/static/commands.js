// Every command once: the keys, the buttons and the help all come from this table.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const POINTER_HELP = [
  ["Drag a point", "Move and pin it"],
  ["Drag the photo", "Pan"],
  ["Wheel or pinch", "Zoom at the pointer"],
  ["Shift + drag or click", "Select a group"],
  ["Double-click a point", "Select its contour"],
  ["A group's handles", "Scale or turn it"],
];

export function commandsOf({ editor, actions, queue, tools, gestures, panel, chrome }) {
  const toggle = (name) => () => editor.setOptions({ [name]: !editor.options[name] });
  const zoom = (factor) => () => (editor.view.zoom(factor), editor.tell("canvas"));
  const selecting = () => editor.tool === "select";
  const confirm = () => {
    if (selecting()) return actions.accept();
    return editor.sketch.length ? tools.finish() : editor.useTool("select");
  };
  const escape = () => {
    if (gestures.active) return gestures.abandon();
    if (editor.sketch.length) return editor.set({ sketch: [] });
    editor.set({ tool: "select", selection: [], notice: null });
  };
  const nudge = ({ key, shiftKey, altKey }) => {
    const step = shiftKey ? 5 : altKey ? 0.1 : 0.5;
    actions.nudge(...ARROWS[key].map((share) => share * step));
  };
  const table = {
    Images: {
      confirm: [["Enter"], "Accept, and go to the next image", confirm],
      skip: [["S"], "Skip this image, or take it back", () => actions.skip()],
      previous: [["A", "PageUp"], "Previous image", () => queue.step(-1)],
      next: [["D", "PageDown"], "Next image", () => queue.step(1)],
      undo: [["Ctrl+Z"], "Undo", () => actions.travel("undo")],
      redo: [["Ctrl+Shift+Z", "Ctrl+Y"], "Redo", () => actions.travel("redo")],
      history: [["Y"], "This image's history", () => panel.show("history")],
    },
    Points: {
      nudge: [Object.keys(ARROWS), "Nudge by 0.5 px (Shift 5, Alt 0.1)", nudge],
      nextPoint: [["E"], "Next point", () => actions.selectNext(editor.scheme.ids)],
      previousPoint: [["Q"], "Previous point", () => actions.selectNext(editor.scheme.ids, -1)],
      all: [
        ["Ctrl+A", "W"],
        "Select the whole shape",
        () => actions.select([...editor.scheme.ids]),
      ],
      hidden: [["H"], "Hidden: placed, but covered", () => actions.toggleHidden()],
      absent: [
        ["X", "Delete", "Backspace"],
        "Absent: not on this object",
        () => actions.toggleAbsent(),
      ],
      escape: [["Escape"], "Cancel, or select nothing", escape],
    },
    Model: {
      uncertain: [["U"], "Go to the least certain point", () => actions.selectLeastCertain()],
      refit: [["R"], "Refit after each drag", toggle("refit")],
      release: [["Shift+R"], "Unpin the selected points", () => actions.release()],
      again: [["G"], "Suggest again", () => actions.suggestAgain()],
      box: [["B"], "Draw a box to fit in", () => actions.drawBox()],
      copy: [["C"], "Copy from the previous image", () => actions.copyPrevious()],
    },
    "Objects and tools": {
      addObject: [["N"], "Add an object", () => actions.addObject()],
      nextObject: [["O"], "Next object", () => actions.nextObject()],
      removeObject: [["Shift+Delete"], "Remove this object", () => actions.removeObject()],
      select: [["V"], "Move points", () => tools.use("select")],
      add: [["P"], "Add points to the scheme", () => tools.use("add")],
      connect: [["J"], "Join points into a contour", () => tools.use("connect")],
      curve: [["K"], "Space points along a curve", () => tools.use("curve")],
      scale: [["M"], "Measure a scale bar", () => tools.use("scale")],
    },
    View: {
      fitImage: [["F"], "Fit the image", () => editor.showImage()],
      fitShape: [["Z"], "Fit the shapes", () => editor.showShapes(true)],
      zoomIn: [["+", "="], "Zoom in", zoom(1.4)],
      zoomOut: [["-"], "Zoom out", zoom(1 / 1.4)],
      names: [["L"], "Show names", toggle("names")],
      radii: [["I"], "Show uncertainty", toggle("radii")],
      help: [["?"], "Keys and gestures", () => chrome.toggleHelp()],
    },
  };
  return Object.entries(table).flatMap(([group, commands]) =>
    Object.entries(commands).map(([name, [keys, label, run]]) => ({
      group,
      name,
      keys,
      label,
      run,
    })),
  );
}

/** A key press as the table spells it. */
export function keyName({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  if (key in ARROWS) return ctrlKey || metaKey ? null : key;
  if (altKey) return null;
  const letter = /^[a-z]$/i.test(key);
  const shifted = shiftKey && (letter || key.length > 1);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${letter ? key.toUpperCase() : key}`;
}

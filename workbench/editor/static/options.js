// The small form over the stage for the tool that is in use.

import { button, element, refill } from "./dom.js";
import { distance } from "./shapes.js";

export function toolOptions(node, { editor, tools }) {
  const { tool, sketch, scheme } = editor;
  const measured =
    tool === "scale" && sketch.length === 2 && distance(...sketch) > 0 && !editor.gesture.loupe;
  node.hidden = tool === "select" || (tool === "scale" && !measured);
  const inputs = { curve: [scheme, tools.curveContour], scale: [measured, sketch] }[tool] ?? [];
  refill(node, [tool, ...inputs], () => {
    if (tool === "curve") return curveForm(editor, tools);
    if (measured) return [scaleForm(editor, tools)];
    const done = button("Done", () => tools.use("select"), "primary");
    if (tool === "connect") return ["Joining points into contours", done];
    return [
      "Adding points to the scheme",
      button("Join into contours", () => tools.use("connect"), "outlined"),
      done,
    ];
  });
  if (measured && !node.matches(":focus-within")) node.querySelector("input").select();
}

function curveForm(editor, tools) {
  const { contours, names } = editor.scheme;
  const choices = contours.map((ids, index) => {
    const label = `${names[ids[0]]} to ${names[ids.at(-1)]} (${new Set(ids).size} points)`;
    return element("option", { value: index }, label);
  });
  const target = element(
    "select",
    { ariaLabel: "Points to space" },
    new Option("New points", -1),
    ...choices,
  );
  target.value = tools.curveContour;
  target.onchange = () => {
    tools.curveContour = Number(target.value);
    editor.tell();
  };
  const count = element("input", {
    type: "number",
    min: 2,
    max: 500,
    value: tools.curveCount,
    ariaLabel: "How many",
  });
  count.oninput = () => count.reportValidity() && (tools.curveCount = count.valueAsNumber);
  return ["Space evenly", target, ...(tools.curveContour < 0 ? [count] : [])];
}

function scaleForm(editor, tools) {
  const bar = editor.sheet.image.scaleBar ?? { length: 1, unit: "mm" };
  const length = element("input", {
    type: "number",
    step: "any",
    min: 1e-9,
    required: true,
    ariaLabel: "Length",
  });
  const unit = element("input", {
    value: bar.unit,
    maxLength: 12,
    required: true,
    ariaLabel: "Unit",
  });
  const everywhere = element("input", { type: "checkbox" });
  length.value = bar.length;
  const onsubmit = (event) => {
    event.preventDefault();
    tools.setScale(length.valueAsNumber, unit.value, everywhere.checked);
  };
  return element(
    "form",
    { onsubmit },
    `${distance(...editor.sketch).toFixed(1)} px is`,
    length,
    unit,
    element("label", {}, everywhere, "also in images with no scale"),
    element("button", { className: "primary" }, "Set scale"),
  );
}

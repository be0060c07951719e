// The session's figures, and two small curves: the effort for each image, and the model's error.

import { element } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [230, 96, 30, 18, 7];

export function sessionReport({ drags, seconds, labelled, total, curve }) {
  const mean = (values) =>
    values.length ? (values.reduce((a, b) => a + b) / values.length).toFixed(1) : "–";
  const figure = (value, label) =>
    element("div", {}, element("strong", {}, value), element("small", {}, label));
  return [
    element(
      "div",
      { className: "figures" },
      figure(String(drags.length), "images done"),
      figure(mean(drags), "drags an image"),
      figure(mean(seconds), "seconds an image"),
    ),
    element("progress", { value: labelled, max: total }),
    element(
      "small",
      {},
      `${labelled.toLocaleString("en")} of ${total.toLocaleString("en")} images are labelled`,
    ),
    element("h3", {}, "Drags for each image"),
    chart(
      drags.map((count, index) => [index + 1, count]),
      "Accept an image to start this curve.",
    ),
    element("h3", {}, "Held-out error (%) by labels"),
    chart(curve, "The first model trains after three images."),
  ];
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function chart(pairs, whenEmpty) {
  if (!pairs.length) return element("p", {}, whenEmpty);
  const [first, last] = [pairs[0][0], pairs.at(-1)[0]];
  const peak = Math.max(...pairs.map(([, value]) => value)) || 1;
  const floor = HEIGHT - BOTTOM;
  const x = (count) =>
    LEFT + MARGIN + ((count - first) / (last - first || 1)) * (WIDTH - LEFT - 2 * MARGIN);
  const y = (value) => floor - (value / peak) * (floor - MARGIN);
  const short = (value) => String(Number(value.toPrecision(3)));
  const label = (text, across, down, anchor) =>
    svg("text", { x: across, y: down, "text-anchor": anchor }, text);
  const dot = ([count, value]) =>
    svg(
      "circle",
      { cx: x(count), cy: y(value), r: pairs.length > 40 ? 1 : 2.5 },
      svg("title", {}, `${count}: ${short(value)}`),
    );
  return svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Latest: ${short(pairs.at(-1)[1])}`,
    },
    svg("path", { class: "axis", d: `M${LEFT} ${MARGIN}V${floor}H${WIDTH}` }),
    svg("polyline", { points: pairs.map(([count, value]) => `${x(count)},${y(value)}`).join(" ") }),
    ...pairs.map(dot),
    label(short(peak), LEFT - 4, MARGIN + 4, "end"),
    label("0", LEFT - 4, floor, "end"),
    label(String(first), x(first), HEIGHT - 4, "middle"),
    label(last > first ? String(last) : "", WIDTH, HEIGHT - 4, "end"),
  );
}

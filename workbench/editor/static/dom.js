// Building elements. Text is only ever appended as text, so users' names cannot become markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, label);

export const icon = (name) => element("i", { ariaHidden: "true" }, name);

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const built = new WeakMap();

/** Refill `node` with `build()` only when one of `inputs` has changed, which keeps its focus. */
export function refill(node, inputs, build) {
  if (built.get(node)?.every((input, index) => input === inputs[index])) return;
  built.set(node, inputs);
  node.replaceChildren(...build());
}

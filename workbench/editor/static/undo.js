// Each image's undo and redo steps. They go into the tab's storage when the page is left.

const NAME = "shapewright/undo";
const MOST_STEPS = 200;
const MOST_IMAGES = 20;

const stacks = new Map(JSON.parse(sessionStorage.getItem(NAME) ?? "[]"));

/** The image's steps, unless it has been changed elsewhere since they were taken. */
export function stepsOf(name, heads) {
  const kept = stacks.get(name);
  const same = (a, b) => Object.entries(a).every(([key, head]) => b[key] === head);
  const steps = kept && same(heads, kept.heads) ? kept : { past: [], future: [] };
  steps.heads = heads;
  stacks.delete(name);
  stacks.set(name, steps);
  if (stacks.size > MOST_IMAGES) stacks.delete(stacks.keys().next().value);
  return steps;
}

export function record(steps, step) {
  steps.past = [...steps.past, step].slice(-MOST_STEPS);
  steps.future = [];
}

addEventListener("pagehide", () => {
  for (let kept = [...stacks], depth = MOST_STEPS; depth >= 1; depth >>= 1) {
    const recent = ([name, { past, future, heads }]) => {
      return [name, { past: past.slice(-depth), future: future.slice(-depth), heads }];
    };
    try {
      return sessionStorage.setItem(NAME, JSON.stringify(kept.map(recent)));
    } catch {
      kept = kept.slice(kept.length >> 1); // The storage is full: keep the newer half.
    }
  }
});

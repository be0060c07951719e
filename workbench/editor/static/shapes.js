// Editing logic on shapes, which are never changed in place.
//
// A shape is { key, accepted, points, radii, curves, doubtful, guess }. `points` maps a point's id
// to { x, y, origin, hidden }: an unplaced point has no entry, and an absent one has a null x.

export const SUGGESTED = 1;
export const CONFIRMED = 2;
export const PERSON = 3;

export const blank = (key) => ({ key, accepted: false, points: {}, radii: {}, curves: [] });
export const isBlank = (shape) => Object.keys(shape.points).length === 0;
export const isVisible = (point) => point !== undefined && point.x !== null;
export const isPinned = (point) => point !== undefined && point.origin !== SUGGESTED;
export const visibleIds = (shape, ids) => ids.filter((id) => isVisible(shape.points[id]));
export const unplacedIds = (shape, ids) => ids.filter((id) => !(id in shape.points));

export function stateOf(point) {
  if (point === undefined) return "unplaced";
  if (point.x === null) return "absent";
  if (point.origin === SUGGESTED) return "suggested";
  return point.hidden ? "hidden" : "placed";
}

export function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([id, value]) => [id, change(value, id)]));
}

export function pick(shape, ids) {
  return Object.fromEntries(visibleIds(shape, ids).map((id) => [id, shape.points[id]]));
}

const withPoints = (shape, points) => ({ ...shape, points: { ...shape.points, ...points } });

/** Put points where a person wants them; from then on they are pinned. */
export function place(shape, positions) {
  const placed = mapValues(positions, ({ x, y }, id) => {
    return { x, y, origin: PERSON, hidden: shape.points[id]?.hidden ?? false };
  });
  return withPoints(shape, placed);
}

/** Move points without pinning them, as when the whole shape is brought near its object. */
export function shift(shape, positions) {
  return withPoints(
    shape,
    mapValues(positions, ({ x, y }, id) => ({ ...shape.points[id], x, y })),
  );
}

/** Take a model's points, except where a person has decided. */
export function suggest(shape, { points, radii = {}, doubtful = false }) {
  const free = Object.entries(points).filter(
    ([id, p]) => isVisible(p) && !isPinned(shape.points[id]),
  );
  const taken = mapValues(Object.fromEntries(free), ({ x, y }) => {
    return { x, y, origin: SUGGESTED, hidden: false };
  });
  return { ...withPoints(shape, taken), radii, doubtful, guess: null };
}

export function accept(shape) {
  const points = mapValues(shape.points, (p) => (isPinned(p) ? p : { ...p, origin: CONFIRMED }));
  return { ...shape, points, accepted: true, radii: {}, doubtful: false };
}

export function toggleHidden(shape, ids) {
  const points = pick(shape, ids);
  const hidden = !Object.values(points).every((point) => point.hidden);
  return withPoints(
    shape,
    mapValues(points, (point) => ({ ...point, hidden, origin: PERSON })),
  );
}

export function markAbsent(shape, ids) {
  const absent = { x: null, y: null, origin: PERSON, hidden: false };
  return withPoints(shape, Object.fromEntries(ids.map((id) => [id, absent])));
}

/** Hand points back to the model. Absent ones become unplaced. */
export function release(shape, ids) {
  const kept = Object.entries(shape.points).filter(([id]) => !ids.includes(Number(id)));
  const freed = mapValues(pick(shape, ids), (p) => ({ ...p, origin: SUGGESTED, hidden: false }));
  return { ...shape, points: { ...Object.fromEntries(kept), ...freed } };
}

/** The suggested points, the least certain first. */
export function byUncertainty(shape, ids) {
  const open = ids.filter((id) => stateOf(shape.points[id]) === "suggested" && shape.radii[id]);
  return open.sort((a, b) => shape.radii[b] - shape.radii[a]);
}

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export function bounds(points) {
  if (!points.length) return null;
  const xs = points.map((point) => point.x);
  const ys = points.map((point) => point.y);
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { left, top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

export const centerOf = (box) => ({ x: box.left + box.width / 2, y: box.top + box.height / 2 });

export const contains = (box, { x, y }) =>
  x >= box.left && x <= box.left + box.width && y >= box.top && y <= box.top + box.height;

export const grown = (box, by) => ({
  left: box.left - by,
  top: box.top - by,
  width: box.width + 2 * by,
  height: box.height + 2 * by,
});

export function translated(points, dx, dy) {
  return mapValues(points, ({ x, y }) => ({ x: x + dx, y: y + dy }));
}

export function turnedAndScaled(points, center, angle, scale) {
  const [cos, sin] = [scale * Math.cos(angle), scale * Math.sin(angle)];
  return mapValues(points, ({ x, y }) => {
    const [dx, dy] = [x - center.x, y - center.y];
    return { x: center.x + cos * dx - sin * dy, y: center.y + sin * dx + cos * dy };
  });
}

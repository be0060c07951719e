// Drawing shapes, names, handles and the tools' sketches over the photo.

import { handlesOf } from "./gestures.js";
import * as shapes from "./shapes.js";

// Okabe and Ito's colors, as in the plots. Each state has its own form as well.
const COLORS = { placed: "#56B4E9", hidden: "#56B4E9", suggested: "#E69F00" };
const RIM = "rgba(0, 0, 0, 0.7)";
const FAINT_RIM = "rgba(0, 0, 0, 0.35)";
const WHITE = "#FFFFFF";
const TOOL = "#F0E442";
const FONT = "12px system-ui, sans-serif";

export function drawMarks(context, editor) {
  const { sheet, view, gesture } = editor;
  context.font = FONT;
  context.lineJoin = context.lineCap = "round";
  context.globalAlpha = 0.5;
  for (const shape of sheet.shapes)
    if (shape !== editor.shape) drawShape(context, view, editor, shape);
  context.globalAlpha = gesture.version ? 0.3 : 1;
  const shape = editor.shown;
  for (const curve of shape.curves)
    line(
      context,
      curve.map((p) => view.toScreen(p)),
      WHITE,
      [2, 4],
    );
  if (editor.options.radii) drawRadii(context, editor, shape);
  const size = drawShape(context, view, editor, shape);
  context.globalAlpha = 1;
  if (gesture.version) return void drawShape(context, view, editor, gesture.version);
  drawSelection(context, editor, shape, size);
  drawNames(context, editor, shape, size);
  if (sheet.shapes.length > 1) drawNumbers(context, editor);
  drawTools(context, editor, shape);
}

export function drawLoupeMarks(context, view, editor) {
  context.globalAlpha = 0.45;
  drawContours(context, view, editor.scheme, editor.shown);
  context.globalAlpha = 1;
  const middle = view.width / 2;
  for (const [dx, dy] of [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ]) {
    line(
      context,
      [4, 16].map((r) => ({ x: middle + dx * r, y: middle + dy * r })),
      COLORS.placed,
      [],
      2,
    );
  }
}

function line(context, points, color, dashes = [], width = 1.25) {
  context.beginPath();
  for (const { x, y } of points) context.lineTo(x, y);
  strokeWithRim(context, color, dashes, width);
}

/** A dark rim keeps a thin line visible on any photo. */
function strokeWithRim(context, color, dashes = [], width = 1.25, rim = FAINT_RIM) {
  context.setLineDash(dashes);
  for (const [style, extra] of [
    [rim, 1.5],
    [color, 0],
  ]) {
    context.strokeStyle = style;
    context.lineWidth = width + extra;
    context.stroke();
  }
  context.setLineDash([]);
}

function circle(context, { x, y }, radius) {
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawContours(context, view, scheme, shape) {
  context.beginPath();
  for (const contour of scheme.contours) {
    contour.forEach((id, index) => {
      if (!shapes.isVisible(shape.points[id])) return;
      const { x, y } = view.toScreen(shape.points[id]);
      context[shapes.isVisible(shape.points[contour[index - 1]]) ? "lineTo" : "moveTo"](x, y);
    });
  }
  const color = shape.accepted ? "rgba(86, 180, 233, 0.8)" : "rgba(255, 255, 255, 0.6)";
  strokeWithRim(context, color, shape.doubtful ? [3, 5] : [], 1);
}

/** Draws a shape, and returns its dots' radius: smaller where the points are crowded. */
function drawShape(context, view, { scheme }, shape) {
  drawContours(context, view, scheme, shape);
  const points = Object.values(shapes.pick(shape, scheme.ids));
  const box = shapes.bounds(points);
  const spacing = box
    ? (view.scale * Math.max(box.width, box.height)) / Math.sqrt(points.length)
    : 0;
  const size = points.length < 3 ? 4.5 : Math.min(Math.max(spacing / 14, 1.75), 4.5);
  for (const [state, color] of Object.entries(COLORS)) {
    context.beginPath();
    for (const point of points.filter((p) => shapes.stateOf(p) === state)) {
      const { x, y } = view.toScreen(point);
      if (state === "hidden") context.rect(x - size, y - size, 2 * size, 2 * size);
      else circle(context, { x, y }, size);
    }
    if (state === "placed") {
      Object.assign(context, { fillStyle: color, strokeStyle: RIM, lineWidth: 1 });
      context.fill();
      context.stroke();
    } else {
      strokeWithRim(context, color, [], size > 3 ? 2 : 1.5, RIM);
    }
  }
  return size;
}

/** Each suggested point's 90% radius. In a crowd, only the least certain keep theirs. */
function drawRadii(context, { scheme, view, selection, hovered }, shape) {
  const ids = shapes.byUncertainty(shape, scheme.ids);
  ids.forEach((id, rank) => {
    const close = hovered === id || (selection.length === 1 && selection[0] === id);
    context.beginPath();
    circle(context, view.toScreen(shape.points[id]), shape.radii[id] * view.scale);
    const strength = close ? 1 : rank < 12 ? 0.65 : 0.25;
    context.strokeStyle = `rgba(230, 159, 0, ${strength})`;
    context.lineWidth = 1;
    context.stroke();
  });
}

function drawSelection(context, editor, shape, size) {
  const { view, selection, hovered } = editor;
  context.beginPath();
  const whole = selection.length > 2 && selection.length === editor.scheme.ids.length;
  for (const id of shapes.visibleIds(shape, [...(whole ? [] : selection), hovered])) {
    circle(context, view.toScreen(shape.points[id]), size + 3.5);
  }
  strokeWithRim(context, WHITE, [], 1.5);
  const handles = handlesOf(editor);
  if (!handles.length) return;
  const turn = handles.at(-1);
  line(context, [...handles.slice(0, 4), handles[0]], WHITE, [4, 4], 1);
  line(context, [turn, { x: turn.x, y: handles[0].y }], WHITE, [], 1);
  context.beginPath();
  for (const { x, y } of handles.slice(0, 4)) context.rect(x - 4, y - 4, 8, 8);
  circle(context, turn, 5);
  Object.assign(context, { fillStyle: WHITE, strokeStyle: RIM, lineWidth: 1 });
  context.fill();
  context.stroke();
}

/** The names that have room: none covers another name or a point. The active point's always shows. */
function drawNames(context, editor, shape, size) {
  const { scheme, view, hovered, selection, options } = editor;
  const stage = { left: 0, top: 0, width: view.width, height: view.height };
  const spot = (id) => view.toScreen(shape.points[id]);
  const inSight = shapes
    .visibleIds(shape, scheme.ids)
    .filter((id) => shapes.contains(stage, spot(id)));
  const urgent = shapes.visibleIds(shape, [hovered, ...(selection.length === 1 ? selection : [])]);
  const taken = inSight.map((id) => shapes.grown(shapes.bounds([spot(id)]), size));
  for (const id of new Set([
    ...urgent,
    ...(options.names && inSight.length <= 30 ? inSight : []),
  ])) {
    const { x, y } = spot(id);
    const width = context.measureText(scheme.names[id]).width + 8;
    const box = { left: x + size + 4, top: y - size - 19, width, height: 17 };
    if (!urgent.includes(id) && taken.some((other) => overlap(box, other))) continue;
    taken.push(box);
    tag(context, scheme.names[id], box);
  }
}

/** Each object's number, as on its button, above its points. */
function drawNumbers(context, { sheet, scheme, view }) {
  sheet.shapes.forEach((shape, index) => {
    const box = shapes.bounds(Object.values(shapes.pick(shape, scheme.ids)));
    const top = box && view.toScreen({ x: shapes.centerOf(box).x, y: box.top });
    if (top) tagAbove(context, `Object ${index + 1}`, top);
  });
}

const overlap = (a, b) =>
  a.left < b.left + b.width &&
  b.left < a.left + a.width &&
  a.top < b.top + b.height &&
  b.top < a.top + a.height;

function tag(context, text, { left, top, width }) {
  context.beginPath();
  context.roundRect(left, top, width, 17, 3);
  context.fillStyle = "rgba(0, 0, 0, 0.6)";
  context.fill();
  context.fillStyle = WHITE;
  context.fillText(text, left + 4, top + 13);
}

function tagAbove(context, text, { x, y }) {
  const width = context.measureText(text).width + 8;
  tag(context, text, { left: x - width / 2, top: y - 24, width });
}

function drawTools(context, { view, gesture, tool, sketch, sheet }, shape) {
  const onStage = (points) => points.map((point) => view.toScreen(point));
  const drawn = onStage(tool === "connect" ? sketch.map((id) => shape.points[id]) : sketch);
  line(context, drawn, TOOL, [], 2);
  context.beginPath();
  if (drawn.length) for (const end of [drawn[0], drawn.at(-1)]) circle(context, end, 3);
  strokeWithRim(context, TOOL);
  if (gesture.marquee) {
    const { left, top, width, height } = gesture.marquee;
    const { x, y } = view.toScreen({ x: left, y: top });
    context.beginPath();
    context.rect(x, y, width * view.scale, height * view.scale);
    strokeWithRim(context, WHITE, [4, 4], 1);
  }
  const bar = sheet.image.scaleBar;
  if (!bar?.ends) return;
  const ends = onStage(bar.ends.map(([x, y]) => ({ x, y })));
  line(context, ends, TOOL, [], 2);
  tagAbove(context, `${bar.length} ${bar.unit}`, shapes.centerOf(shapes.bounds(ends)));
}

// A box's named points, such as an instrument's tip. Each is `[x, y, visibility]`, and one that is unknown is left out.

import { session } from "./session.js";

export const [HIDDEN, VISIBLE] = [1, 2];

export const pointNames = (box) => (box.ignore ? [] : (session.classes[box.label]?.points ?? []));

/** Those that have a place, as `[name, point]`. A hidden one may have none. */
export const placedPoints = (box) =>
  pointNames(box)
    .map((name) => [name, box.points?.[name]])
    .filter(([, point]) => point && point[0] !== null);

/** A box's points with one of them changed, or with null made unknown. */
export function withPoint({ points }, name, point) {
  return Object.fromEntries([...Object.entries(points ?? {}), [name, point]].filter(([key]) => point || key !== name));
}

/** A dot, or a ring for a hidden point. */
export function drawPoint(context, [x, y], visibility, colour) {
  context.setLineDash([]);
  context.beginPath();
  context.arc(x, y, 4.5, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#000", lineWidth: 4 }).stroke();
  Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 2 }).stroke();
  if (visibility === VISIBLE) context.fill();
}

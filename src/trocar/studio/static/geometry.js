// Boxes as `[x1, y1, x2, y2]`.

import { clamp } from "./dom.js";

export const area = ([x1, y1, x2, y2]) => Math.max(0, x2 - x1) * Math.max(0, y2 - y1);

export const contains = ([x1, y1, x2, y2], [x, y], margin = 0) =>
  x >= x1 - margin && x <= x2 + margin && y >= y1 - margin && y <= y2 + margin;

export function overlap(a, b) {
  const shared = area(a.map((value, n) => (n < 2 ? Math.max : Math.min)(value, b[n])));
  return shared / (area(a) + area(b) - shared);
}

/** Shift the whole box as far as the picture allows. */
export function moved(xyxy, shift, size) {
  const allowed = shift.map((step, axis) => clamp(step, -xyxy[axis], size[axis] - xyxy[axis + 2]));
  return xyxy.map((value, n) => value + allowed[n % 2]);
}

/** Put some edges, given by their places in the box, at a point. Edges that cross change roles. */
export function stretched(xyxy, edges, point, size) {
  const [x1, y1, x2, y2] = xyxy.map((value, n) => clamp(edges.includes(n) ? point[n % 2] : value, 0, size[n % 2]));
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** The edges within reach of a point: none, one, or the two of a corner. */
export function edgesNear(xyxy, point, reach) {
  if (!contains(xyxy, point, reach)) return [];
  const distance = (edge) => Math.abs(xyxy[edge] - point[edge % 2]);
  const nearer = [0, 1].map((axis) => (distance(axis) < distance(axis + 2) ? axis : axis + 2));
  return nearer.filter((edge) => distance(edge) <= reach);
}

// Drawing, moving and resizing boxes on a stage, and moving their points.

import { clamp } from "./dom.js";
import { area, contains, edgesNear, moved, stretched } from "./geometry.js";
import { placedPoints, withPoint } from "./keypoints.js";

const REACH = 7; // screen pixels from an edge that still grab it
const SMALLEST = 4; // screen pixels; a shorter drag is a click
const CURSORS = { 0: "ew", 2: "ew", 1: "ns", 3: "ns", "0,1": "nwse", "2,3": "nwse", "2,1": "nesw", "0,3": "nesw" };

/** Edits anything with `picture`, `size`, `boxes` and `edit(boxes)`. Its `outlines` are only shown. Fires `select`. */
export class Editor extends EventTarget {
  #stage;
  #drag = null;
  #pointer = null;
  /** Null while there is nothing to edit, and the stage is then left to others. */
  annotations = null;
  selected = -1;
  /** The class of the next box. */
  pen = 0;
  /** `{ index, proposal }`: a box that is asked for a point, and where the model would put that. */
  aim;
  /** Takes a place in the picture and the event. If it returns true, the click selects nothing. */
  onClick;

  constructor(stage) {
    super();
    this.#stage = stage;
    const { canvas } = stage;
    canvas.onpointerdown = (event) => this.annotations && event.button === 0 && this.#begin(event);
    canvas.onpointermove = (event) => this.annotations && this.#move(event);
    canvas.onpointerup = (event) => this.#drag && this.#end(event);
    canvas.onpointerleave = canvas.onpointercancel = () => {
      this.#pointer = this.#drag = null;
      this.draw();
    };
  }

  open(annotations) {
    this.annotations = annotations;
    this.#drag = null;
    this.#stage.canvas.style.cursor = "";
    this.select(-1);
  }

  get box() {
    return this.annotations?.boxes[this.selected];
  }

  get isBusy() {
    return Boolean(this.#drag || this.box);
  }

  select(index) {
    this.selected = index;
    this.draw();
    this.dispatchEvent(new Event("select"));
  }

  /** What a person has touched is no longer a proposal. Changes in a row with the same `gesture` are one edit. */
  change(fields, gesture) {
    if (!this.box || (fields.xyxy && !area(fields.xyxy))) return;
    this.annotations.edit(this.annotations.boxes.with(this.selected, { ...this.box, ...fields, score: 1 }), gesture);
  }

  /** The new box is not selected, so the next class key and the next drag begin another. */
  add(xyxy) {
    this.selected = -1;
    this.annotations.edit([...this.annotations.boxes, { xyxy, label: this.pen, score: 1 }]);
  }

  remove(index) {
    if (!this.annotations?.boxes[index]) return;
    this.selected = -1;
    this.annotations.edit(this.annotations.boxes.toSpliced(index, 1));
  }

  draw() {
    if (!this.annotations) return;
    const { picture, size, outlines = [] } = this.annotations;
    let { boxes } = this.annotations;
    let selected = boxes[this.aim?.index] ?? this.box;
    if (this.#drag?.fields) {
      const { index, fields } = this.#drag;
      selected = { label: this.pen, ...boxes[index], ...fields, score: 1 };
      boxes = index < 0 ? [...boxes, selected] : boxes.with(index, selected);
    }
    const [guides, ring] = [this.#pointer, this.aim?.proposal];
    this.#stage.show({ picture, size, boxes: [...outlines, ...boxes], selected, guides, ring });
  }

  /** Instruments overlap, so a drag inside a person's box draws another unless that is selected. With Shift it always draws. */
  #grip(point, { shiftKey }) {
    const drawing = { index: -1, edges: [2, 3], from: [...point, ...point], cursor: "crosshair" };
    if (shiftKey) return drawing;
    const [{ boxes }, reach] = [this.annotations, REACH / this.#stage.scale];
    for (const [index, box] of boxes.entries()) {
      const [name] = placedPoints(box).find(([, [x, y]]) => Math.hypot(x - point[0], y - point[1]) <= reach) ?? [];
      if (name) return { index, name, cursor: "grab" };
    }
    for (const index of this.box ? [this.selected, ...boxes.keys()] : boxes.keys()) {
      const edges = edgesNear(boxes[index].xyxy, point, reach);
      if (edges.length) return { index, edges, from: boxes[index].xyxy, cursor: `${CURSORS[edges]}-resize` };
    }
    const index = this.box && contains(this.box.xyxy, point) ? this.selected : this.#smallestAt(point);
    const moves = index >= 0 && (index === this.selected || boxes[index].score < 1);
    return moves ? { index, from: boxes[index].xyxy, cursor: "move" } : drawing;
  }

  #begin(event) {
    const start = this.#stage.locate(event);
    this.#drag = { ...this.#grip(start, event), start };
    this.#stage.canvas.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const [point, drag, { size }] = [this.#stage.locate(event), this.#drag, this.annotations];
    const { cursor } = drag ?? (this.aim ? { cursor: "crosshair" } : this.#grip(point, event));
    this.#stage.canvas.style.cursor = cursor;
    this.#pointer = cursor === "crosshair" && contains([0, 0, ...size], point) ? point : null;
    const shift = drag && point.map((value, axis) => value - drag.start[axis]);
    if (drag && (drag.fields || Math.hypot(...shift) * this.#stage.scale >= SMALLEST)) {
      drag.fields = this.#dragged(point, shift);
    }
    this.draw();
  }

  /** What the drag so far makes of its box. */
  #dragged(point, shift) {
    const [{ index, name, from, edges }, { boxes, size }] = [this.#drag, this.annotations];
    if (!name) return { xyxy: edges ? stretched(from, edges, point, size) : moved(from, shift, size) };
    const place = point.map((value, axis) => clamp(value, 0, size[axis]));
    return { points: withPoint(boxes[index], name, [...place, boxes[index].points[name][2]]) };
  }

  #end(event) {
    const { index, fields, start, edges } = this.#drag;
    this.#drag = null;
    if (!fields && this.onClick?.(start, event)) return;
    if (!fields) return this.select(edges && index >= 0 ? index : this.#smallestAt(start));
    const { xyxy } = fields;
    if (xyxy && Math.min(xyxy[2] - xyxy[0], xyxy[3] - xyxy[1]) * this.#stage.scale < SMALLEST) return this.draw();
    if (index < 0) return this.add(xyxy);
    this.selected = index;
    this.change(fields);
  }

  #smallestAt(point) {
    const { boxes } = this.annotations;
    const [smallest] = boxes.filter((box) => contains(box.xyxy, point)).sort((a, b) => area(a.xyxy) - area(b.xyxy));
    return boxes.indexOf(smallest);
  }
}

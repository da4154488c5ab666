// A picture with boxes on it, and the zoom and brightness that it is seen at. Boxes are in the picture's pixels.

import { clamp, freshContext, h } from "./dom.js";
import { drawPoint, placedPoints } from "./keypoints.js";
import { session } from "./session.js";

const MARGIN = 10; // so that a drag can begin outside a box that touches the edge
const MAX_ZOOM = 12;
const ZOOM_STEP = 1.4;
const LABEL_HEIGHT = 18;
const FONT = "600 12px system-ui, sans-serif";
const INK = "#0b0e12";
const NEUTRAL = { name: "", colour: "#aab4c0" };

export class Stage {
  canvas = h("canvas");
  caption = h("div.caption");
  element = h("div.stage", {}, this.canvas, this.caption);
  zoomButtons = h(
    "span.switch",
    {},
    h("button.plain", { onclick: () => this.#zoomBy(1 / ZOOM_STEP), ariaLabel: "Zoom out" }, "−"),
    h("button.plain", { onclick: () => this.fit() }, "Fit"),
    h("button.plain", { onclick: () => this.#zoomBy(ZOOM_STEP), ariaLabel: "Zoom in" }, "+"),
  );
  /** `{ picture, size, boxes?, selected?, guides?, ring? }`. The picture may be a smaller copy. */
  #scene = null;
  #zoom = 1;
  #centre = [0.5, 0.5];
  #brightness = 1;
  #stale = false;

  keys = [
    {
      keys: ["+", "-", "="],
      shown: "+ −",
      text: "Zoom, as does the wheel. Drag with the right button to pan",
      run: (index) => this.#zoomBy(index === 1 ? 1 / ZOOM_STEP : ZOOM_STEP),
      repeats: true,
    },
    { keys: ["F"], text: "Fit the picture", run: () => this.fit() },
    { keys: ["[", "]"], text: "Darker, brighter", run: (index) => this.#brighten(index ? 0.2 : -0.2), repeats: true },
  ];

  constructor() {
    new ResizeObserver(() => this.#paint()).observe(this.canvas);
    this.canvas.oncontextmenu = (event) => event.preventDefault();
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      this.#zoomBy(Math.exp(-event.deltaY / 400), event);
    };
    this.canvas.addEventListener("pointermove", (event) => {
      if (this.#scene && event.buttons > 1) this.#pan([-event.movementX / this.scale, -event.movementY / this.scale]);
    });
  }

  show(scene) {
    this.#scene = scene;
    this.#draw();
  }

  fit() {
    this.#zoomBy(1 / MAX_ZOOM);
  }

  /** Screen pixels for each of the picture's. */
  get scale() {
    return this.#zoom * Math.min(...this.#room.map((side, axis) => (side - 2 * MARGIN) / this.#scene.size[axis]));
  }

  /** Where a pointer event lies in the picture. */
  locate(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const origin = this.#onScreen([0, 0]);
    return [event.clientX - left, event.clientY - top].map((value, axis) => (value - origin[axis]) / this.scale);
  }

  get #room() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** Takes a point or a box. */
  #onScreen(values) {
    const [room, scale, { size }] = [this.#room, this.scale, this.#scene];
    return values.map((value, n) => room[n % 2] / 2 + (value - this.#centre[n % 2] * size[n % 2]) * scale);
  }

  #zoomBy(factor, pointer) {
    if (!this.#scene) return;
    const before = pointer && this.locate(pointer);
    this.#zoom = clamp(this.#zoom * factor, 1, MAX_ZOOM);
    this.#pan(pointer ? this.locate(pointer).map((value, axis) => before[axis] - value) : [0, 0]);
  }

  #pan(shift) {
    this.#centre = this.#scene.size.map((side, axis) => {
      const half = Math.min(0.5, (this.#room[axis] / 2 - MARGIN) / this.scale / side);
      return clamp(this.#centre[axis] + shift[axis] / side, half, 1 - half);
    });
    this.#draw();
  }

  #brighten(step) {
    this.#brightness = clamp(this.#brightness + step, 0.4, 3);
    this.#draw();
  }

  /** One edit changes the scene several times, and only the last is seen. */
  #draw() {
    if (!this.#stale) requestAnimationFrame(() => this.#paint());
    this.#stale = true;
  }

  #paint() {
    this.#stale = false;
    const context = freshContext(this.canvas);
    if (!this.#scene) return;
    const { picture, size, boxes = [], selected, guides, ring } = this.#scene;
    const frame = rectangle(this.#onScreen([0, 0, ...size]));
    context.drawImage(picture, ...frame);
    relight(context, picture, frame, this.#brightness);
    if (guides) {
      const [x, y] = this.#onScreen(guides).map(Math.round);
      context.fillStyle = "#ffffff55";
      context.fillRect(x, frame[1], 1, frame[3]);
      context.fillRect(frame[0], y, frame[2], 1);
    }
    for (const box of boxes) drawBox(context, box, this.#onScreen(box.xyxy), box === selected);
    for (const box of boxes) this.#drawPoints(context, box, box === selected);
    if (ring) drawRing(context, this.#onScreen(ring.slice(0, 2)));
  }

  #drawPoints(context, box, areNamed) {
    for (const [name, [x, y, visibility]] of placedPoints(box)) {
      const place = this.#onScreen([x, y]);
      drawPoint(context, place, visibility, session.classes[box.label].colour);
      if (!areNamed) continue;
      Object.assign(context, { strokeStyle: INK, lineWidth: 3, fillStyle: "#fff", font: FONT, lineJoin: "round" });
      for (const paint of ["strokeText", "fillText"]) context[paint](name, place[0] + 9, place[1] + 4);
    }
  }
}

const rectangle = ([x1, y1, x2, y2]) => [x1, y1, x2 - x1, y2 - y1];

function drawRing(context, [x, y]) {
  context.setLineDash([4, 3]);
  context.beginPath();
  context.arc(x, y, 9, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 }).stroke();
}

/** By blending, since Safari's canvas has no filters. */
function relight(context, picture, frame, brightness) {
  context.save();
  context.globalAlpha = Math.max(0, 1 - brightness);
  if (brightness < 1) context.fillRect(...frame);
  context.globalCompositeOperation = "lighter";
  for (let gain = brightness - 1; gain > 0.01; gain--) {
    context.globalAlpha = Math.min(gain, 1);
    context.drawImage(picture, ...frame);
  }
  context.restore();
}

/** A proposal is dashed, and shows its score or else its `remark`. */
function drawBox(context, box, corners, isSelected) {
  const { name, colour: own } = session.classes[box.label] ?? NEUTRAL;
  const colour = box.ignore ? NEUTRAL.colour : own;
  const [x1, y1, x2, y2] = corners;
  context.setLineDash(box.score < 1 ? [7, 5] : []);
  for (const [strokeStyle, lineWidth] of [
    ["#0008", 4],
    [colour, 2],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth }).strokeRect(...rectangle(corners));
  }
  context.fillStyle = `${colour}${box.ignore ? "55" : "1c"}`;
  if (isSelected || box.ignore) context.fillRect(...rectangle(corners));

  context.fillStyle = colour;
  if (name) {
    const remark = box.ignore ? "ignored" : box.remark;
    const text = name + (remark ? `, ${remark}` : box.score < 1 ? `  ${Math.round(100 * box.score)}%` : "");
    const top = y1 > LABEL_HEIGHT ? y1 - LABEL_HEIGHT : y1;
    context.font = FONT;
    const width = context.measureText(text).width + 12;
    const left = Math.max(0, Math.min(x1 - 1, context.canvas.clientWidth - width));
    context.fillRect(left, top, width, LABEL_HEIGHT);
    context.fillStyle = INK;
    context.fillText(text, left + 6, top + 13);
  }
  context.fillStyle = "#fff";
  for (const x of isSelected ? [x1, x2] : []) for (const y of [y1, y2]) context.fillRect(x - 3.5, y - 3.5, 7, 7);
}

// Holding intervals on a timeline: selecting, drawing, resizing, moving, splitting and removing them.

import { clamp, toast } from "./dom.js";
import { spanAt, subtract, union } from "./spans.js";

const REACH = 6; // screen pixels from an edge that still grab it
const SMALLEST = 4; // screen pixels; a shorter drag is a click

/** The model's suggestions can be held like any interval, and become one when they are changed. Fires `change`. */
export class IntervalEditor extends EventTarget {
  #lanes;
  #player;
  #timeline;
  #suggested = [];
  /** `{ lane, row }`: the interval is whichever runs through that row. */
  #selected = null;
  #drag = null;

  constructor(lanes, player) {
    super();
    [this.#lanes, this.#player] = [lanes, player];
  }

  static keys = (current) => [
    { shown: "Drag", text: "On a lane: draw an interval, move one, or move its edge" },
    { keys: ["Tab"], text: "Select the next interval, as does a click", run: () => current()?.#selectNext() },
    {
      keys: ["Q", "W"],
      text: "The selected interval starts, ends at the playhead",
      buttons: ["Starts here", "Ends here"],
      run: (edge) => current()?.#reshape((span, row) => [span.with(edge, row)]),
    },
    {
      keys: ["Shift+←", "Shift+→"],
      text: "Move it by a frame",
      run: (index) => current()?.#reshape((span) => [current().#moved(span, index ? 1 : -1)]),
      repeats: true,
    },
    {
      keys: ["S"],
      text: "Split it at the playhead",
      buttons: ["Split"],
      run: () => current()?.#reshape((span, row) => subtract([span], [[row, row + 1]])),
    },
    { keys: ["Delete", "Backspace"], text: "Remove it", buttons: ["Remove"], run: () => current()?.#reshape(() => []) },
    {
      keys: ["A"],
      text: "Take the model's selected suggestion, or else all of them",
      buttons: ["Take suggestions"],
      run: () => current()?.#takeSuggestions(),
    },
    { keys: ["Esc"], text: "Select nothing", run: () => current()?.select(null) },
  ];

  attach(timeline) {
    this.#timeline = timeline;
    for (const [lane, track] of timeline.tracks.entries()) {
      track.onpointerdown = (event) => event.button === 0 && this.#begin(lane, event);
      track.onpointermove = (event) => this.#move(lane, event);
      track.onpointerup = (event) => this.#drag && this.#end(event);
      track.onpointercancel = () => this.#setDrag(null);
    }
  }

  /** By lane, the spans in which the model sees the class. */
  suggest(spans) {
    this.#suggested = spans;
    this.#changed();
  }

  select(place) {
    this.#selected = place;
    this.#changed();
  }

  /** What the timeline shows of a lane. */
  marks(lane) {
    const drag = this.#drag?.lane === lane && this.#drag.span && this.#drag;
    const chosen = !drag && this.#selected?.lane === lane && this.#spanAt(lane, this.#selected.row);
    const marked = (kind, spans) =>
      spans
        .filter((span) => !drag || String(span) !== String(drag.from))
        .map((span) => [String(span) === String(chosen) ? `${kind}.selected` : kind, span]);
    return [
      ...this.#lanes.known(lane).map((span) => ["absent", span]),
      ...marked("suggested", this.#suggestions(lane)),
      ...marked("present", this.#lanes.closed(lane)),
      ...this.#lanes.growing(lane).map((span) => ["present.open", span]),
      ...(drag ? [["present.selected", drag.span]] : []),
    ];
  }

  /** A suggestion that a person's interval touches has been dealt with. */
  #suggestions(lane) {
    const own = this.#lanes.intervals(lane);
    return (this.#suggested[lane] ?? []).filter(
      ([start, stop]) => !own.some(([from, to]) => from < stop && start < to),
    );
  }

  #held(lane) {
    return [...this.#lanes.intervals(lane), ...this.#suggestions(lane)];
  }

  #spanAt(lane, row) {
    return spanAt(this.#held(lane), row);
  }

  #moved([start, stop], rows) {
    const shift = clamp(rows, -start, this.#player.last + 1 - stop);
    return [start + shift, stop + shift];
  }

  #selectNext() {
    const all = this.#timeline.tracks.flatMap((_, lane) => this.#held(lane).map((span) => ({ lane, span })));
    const { lane, row } = this.#selected ?? {};
    const next = all[(all.findIndex((each) => each.lane === lane && spanAt([each.span], row)) + 1) % all.length];
    if (next) this.select({ lane: next.lane, row: next.span[0] });
  }

  /** `reshape(span, the playhead's row)` gives what takes the selected interval's place. */
  #reshape(reshape) {
    const span = this.#selected && this.#spanAt(this.#selected.lane, this.#selected.row);
    if (!span) return toast("Click an interval first, or press Tab.");
    const after = reshape(span, this.#player.meantRow);
    if (after.some(([start, stop]) => start >= stop)) return toast("An interval must start before it ends.");
    this.#replace(this.#selected.lane, span, after);
  }

  #replace(lane, span, after) {
    this.#lanes.settle(lane);
    const own = span && spanAt(this.#lanes.closed(lane), span[0]);
    if (span && !own) this.#suggested = this.#suggested.with(lane, subtract(this.#suggested[lane], [span]));
    this.#lanes.replace([{ lane, before: own ? [own] : [], after }]);
    this.select(after.length ? { lane, row: after[0][0] } : null);
  }

  #takeSuggestions() {
    const { lane: own, row } = this.#selected ?? {};
    const chosen = this.#selected && spanAt(this.#suggestions(own), row);
    const all = this.#suggested.map((_, lane) => ({ lane, before: [], after: this.#suggestions(lane) }));
    const taken = chosen ? [{ lane: own, before: [], after: [chosen] }] : all.filter(({ after }) => after.length);
    for (const { lane } of taken) this.#lanes.settle(lane);
    if (taken.length) this.#lanes.replace(taken);
    else toast("The model suggests nothing here yet. It learns from boxed frames.");
  }

  #grip(lane, event) {
    const edges = this.#held(lane).flatMap((from) =>
      from.map((row, edge) => ({ from, edge, distance: this.#timeline.distance(event, row) })),
    );
    const inside = this.#spanAt(lane, this.#timeline.rowAt(event));
    const near = edges.filter(
      ({ from, distance }) => distance <= REACH && (!inside || String(from) === String(inside)),
    );
    const [nearest] = near.sort((a, b) => a.distance - b.distance);
    if (nearest) return { from: nearest.from, anchor: nearest.from[1 - nearest.edge], cursor: "ew-resize" };
    return inside ? { from: inside, cursor: "grab" } : { anchor: this.#timeline.edgeAt(event), cursor: "crosshair" };
  }

  #begin(lane, event) {
    event.currentTarget.setPointerCapture(event.pointerId);
    this.#drag = { ...this.#grip(lane, event), lane, x: event.clientX, grabbed: this.#timeline.edgeAt(event) };
  }

  /** The picture follows an edge, so that it can be set by eye. */
  #move(lane, event) {
    const drag = this.#drag;
    event.currentTarget.style.cursor = (drag ?? this.#grip(lane, event)).cursor;
    if (!drag || (!drag.span && Math.abs(event.clientX - drag.x) < SMALLEST)) return;
    const edge = this.#timeline.edgeAt(event);
    const isMove = drag.anchor === undefined;
    const span = isMove ? this.#moved(drag.from, edge - drag.grabbed) : [drag.anchor, edge].sort((a, b) => a - b);
    this.#player.pause();
    if (!isMove && !this.#lanes.open.size) this.#player.seek(this.#timeline.rowAt(event));
    this.#setDrag({ ...drag, span });
  }

  #end(event) {
    const { lane, from, span } = this.#drag;
    this.#drag = null;
    if (span) return this.#replace(lane, from, union([span]));
    this.select(from ? { lane, row: from[0] } : null);
    this.#player.seek(this.#timeline.rowAt(event));
  }

  #setDrag(drag) {
    this.#drag = drag;
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

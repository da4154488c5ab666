// This annotator's share of the queue, fetched ahead so that the next frame is there at once.

import { post } from "./api.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { FrameAnnotations } from "./annotations.js";
import { idOf } from "./stills.js";

const AHEAD = 3;

/** Fires `change` when `left` may have changed. */
export class Queue extends EventTarget {
  #split;
  /** Upcoming frames as `{ key, annotations }`, where the annotations may still be a promise. */
  #ahead = [];
  /** Frames handed out that the server may still have in its queue, by id. They are not offered twice. */
  #given = new Map();
  #refreshing = Promise.resolve();
  left = 0;

  constructor(split) {
    super();
    this.#split = split;
  }

  /** Undefined at the end. A frame that fails to open is passed over the next time. */
  async next() {
    if (!this.#ahead.length) await this.refresh();
    const upcoming = this.#ahead.shift();
    if (!upcoming) return;
    this.#given.set(idOf(upcoming.key), upcoming);
    upcoming.annotations = await upcoming.annotations;
    return upcoming.annotations;
  }

  /** Start over with the frames left for later, or else with a new selection. */
  async fill() {
    await outbox.sent;
    await post("queue/fill", { split: this.#split });
    this.#given.clear();
    await this.refresh();
  }

  refresh() {
    this.#refreshing = this.#refreshing.catch(() => {}).then(() => this.#take());
    return this.#refreshing;
  }

  /** The very next frame keeps its turn, because its picture is already here. The order after it may change. */
  async #take() {
    for (const [id, { annotations }] of this.#given) {
      if (["accepted", "skipped"].includes(annotations.state) && !outbox.jobs.includes(annotations))
        this.#given.delete(id);
    }
    const keep = [...this.#ahead.slice(0, 1), ...[...this.#given.values()].reverse()].map(({ key }) => key);
    const { annotator, person } = session;
    const count = this.#ahead.length ? AHEAD - 1 : AHEAD;
    const wanted = { annotator, surgeon: person.surgeon, split: this.#split, keep, count };
    const { frames, left } = await post("queue/take", wanted);

    const first = this.#ahead.slice(0, 1);
    const isNew = (key) => !this.#given.has(idOf(key)) && !first.some((each) => idOf(each.key) === idOf(key));
    // One after another, so that the frame which is needed first does not share the decoder.
    let turn = Promise.allSettled(first.map((each) => this.#reopen(each)));
    const upcoming = (key) => {
      const annotations = turn.then(() => FrameAnnotations.open(key));
      turn = Promise.allSettled([annotations]);
      return { key, annotations };
    };
    this.#ahead = [...first, ...frames.filter(isNew).map(upcoming)];
    this.left = left;
    this.dispatchEvent(new Event("change"));
  }

  /** For newer proposals. The old annotations stays ready until the new one is. */
  async #reopen(upcoming) {
    const annotations = await FrameAnnotations.open(upcoming.key);
    if (this.#ahead.includes(upcoming)) upcoming.annotations = annotations;
  }
}

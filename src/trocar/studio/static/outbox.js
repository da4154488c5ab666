// Edits on their way to the disk: sent in order, tried until they arrive, and never dropped unasked.

import { post, Refusal } from "./api.js";
import { takeSeconds } from "./clock.js";
import { sleep } from "./dom.js";
import { session } from "./session.js";

const RETRY_MS = 700;

/**
 * A job has a `path` and a `body()`, which is read when its turn comes, so that quick edits share one request.
 * It may have `saved(answer, body)`, and `discard()` to bring back the stored version. Fires `change`.
 */
class Outbox extends EventTarget {
  #waiting = [];
  #unpaid = new Map();
  #sending = null;
  #sent = Promise.resolve();
  failing = false;
  refused = new Map();

  get jobs() {
    return [...this.#waiting, this.#sending, ...this.refused.keys()].filter(Boolean);
  }

  /** Resolves when nothing is left to send. */
  get sent() {
    return this.#sent;
  }

  put(job) {
    const seconds = (this.#unpaid.get(job)?.seconds ?? 0) + takeSeconds();
    this.#unpaid.set(job, { ...this.#unpaid.get(job), annotator: session.annotator, seconds });
    if (!this.#waiting.includes(job) && !this.refused.has(job)) this.#waiting.push(job);
    if (!this.#sending) this.#sent = this.#drain();
    this.#changed();
  }

  insist(job) {
    this.#unpaid.get(job).overwrite = this.refused.get(job).stale;
    this.refused.delete(job);
    this.put(job);
  }

  async discard(job) {
    await job.discard?.();
    this.refused.delete(job);
    this.#unpaid.delete(job);
    this.#changed();
  }

  async #drain() {
    while ((this.#sending = this.#waiting.shift())) {
      const job = this.#sending;
      const work = this.#unpaid.get(job);
      this.#unpaid.delete(job);
      try {
        const body = job.body();
        if (body) await this.#deliver(job, { ...body, ...work });
      } catch (refusal) {
        this.#waiting = this.#waiting.filter((other) => other !== job);
        this.#unpaid.set(job, work);
        this.refused.set(job, refusal);
      }
      this.failing = false;
    }
    this.#changed();
  }

  /** The very same request is repeated, so the server can tell if it already has it. */
  async #deliver(job, body) {
    for (;;) {
      try {
        const answer = await post(job.path, body, true);
        return job.saved?.(answer, body);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        this.failing = true;
        this.#changed();
        await sleep(RETRY_MS);
      }
    }
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export const outbox = new Outbox();

addEventListener("beforeunload", (event) => outbox.jobs.length && event.preventDefault());

// Overview: what has been labelled, what it has bought, and what to do next.

import { percent, SCORE_WORDS, stepAction } from "../advice.js";
import { get } from "../api.js";
import { curve } from "../curve.js";
import { card, clockTime, counted, fill, h, same, singleClick } from "../dom.js";
import { outbox } from "../outbox.js";
import { session } from "../session.js";

const REFRESH_MS = 4000;

const figure = (value, text) => h("div.card.figure", {}, h("strong", {}, value), h("span.quiet", {}, text));

export class Overview {
  #signal;
  #facts = null;
  #loadedAt = 0;
  #next = h("div.card.next");
  #problem = h("p.card.problem");
  #figures = h("div.figures");
  #details = h("div.details");

  elements = [h("div.page", {}, this.#next, this.#problem, this.#figures, this.#details)];
  keys = [{ keys: ["Enter"], text: "Take the next step", buttons: ["Next step"], run: () => this.#follow() }];

  constructor(_, signal) {
    this.#signal = signal;
  }

  async start() {
    await outbox.sent;
    await this.#load();
    const pulse = () => {
      fill(this.#problem, session.model.problem);
      if (session.online && performance.now() - this.#loadedAt > REFRESH_MS) this.#load();
    };
    session.addEventListener("pulse", pulse, { signal: this.#signal });
  }

  async #load() {
    this.#loadedAt = Infinity;
    const facts = await get("overview").finally(() => (this.#loadedAt = performance.now()));
    if (same(facts, this.#facts)) return;
    this.#facts = facts;
    this.#show();
  }

  async #follow() {
    if (!this.#facts) return;
    await stepAction(this.#facts.next).run();
    await this.#load();
  }

  #show() {
    const { next, train, test, curve: points, caveats } = this.#facts;
    const { text } = stepAction(next);
    const waiting = `${counted(session.passed, "frame")} waiting for the surgeon`;
    const people = Object.entries(this.#facts.minutes_by_annotator).map(([name, time]) => `${name} ${time.toFixed(1)}`);
    fill(
      this.#next,
      h(
        "div",
        {},
        h("h3", {}, "Next"),
        h("p", {}, next.reason),
        session.passed > 0 && h("a.link", { href: "#browse?state=passed" }, waiting),
      ),
      h("button.primary", { onclick: singleClick(() => this.#follow()) }, text),
    );
    fill(
      this.#figures,
      figure((train.minutes + test.minutes).toFixed(1), `minutes${people.length ? `: ${people.join(", ")}` : ""}`),
      figure(train.boxed_frames.toLocaleString("en"), `boxed frames, and ${test.boxed_frames} held out`),
      figure(train.tagged_frames.toLocaleString("en"), "tagged or verified frames"),
      figure(points.length ? percent(points.at(-1).map50) : "–", "score of the model that proposes boxes"),
    );
    const words = points.length
      ? SCORE_WORDS
      : "Box some held-out frames, and each time the model learns it adds a point here. The cheapest honest score " +
        "needs no boxes: tag held-out clips, and Results says how well a model tells what is in view (presence AP).";
    const score = [
      points.length > 0 && curve(points),
      h("p.quiet", {}, words),
      caveats.map((each) => h("p.caveat", {}, each)),
    ];
    fill(this.#details, card("Labels", this.#table()), card("The proposing model's score, by minutes spent", score));
  }

  #table() {
    const cells = (tag, values) => values.map((value) => h(tag, {}, value));
    const row = ({ name, boxes, held_out_boxes: heldOut, tagged_seconds: seconds, verdicts }, label) => {
      const { id, colour } = session.classes[label] ?? {};
      const title = h("th", { colour }, h("span.dot"), h("a", { href: `#browse?class_id=${id}` }, name));
      return h("tr", {}, title, cells("td", [boxes, heldOut, clockTime(seconds), verdicts]));
    };
    const head = h("tr", {}, cells("th", ["Class", "Boxes", "Held out", "Tagged in view", "Crops judged"]));
    return h("table", {}, h("thead", {}, head), h("tbody", {}, this.#facts.classes.map(row)));
  }
}

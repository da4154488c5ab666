// Overview: what has been labelled, what it has bought, and what to do next.

import { get, post } from "../api.js";
import { curve } from "../curve.js";
import { clockTime, counted, fill, h } from "../dom.js";
import { outbox } from "../outbox.js";
import { session } from "../session.js";

const REFRESH_MS = 4000;

const PLACES = {
  box: ["Box frames", "box"],
  "box-held-out": ["Box held-out frames", "box/held-out"],
  tag: ["Tag clips", "tag"],
  verify: ["Verify crops", "verify"],
};

const percent = (share) => (100 * share).toFixed(1);
const card = (title, ...content) => h("div.card", {}, h("h3", {}, title), ...content);
const figure = (value, text) => h("div.card.figure", {}, h("strong", {}, value), h("span.quiet", {}, text));

export class Overview {
  #signal;
  #facts = null;
  #loadedAt = 0;
  #next = h("div.card.next");
  #figures = h("div.figures");
  #details = h("div.details");
  #training = h("div.card.training");
  #trainingShown = "";

  elements = [h("div.page", {}, this.#next, this.#figures, this.#details, this.#training)];
  keys = [
    { keys: ["Enter"], text: "Take the next step", button: "Next step", run: () => this.#facts && this.#follow() },
  ];

  constructor(_, signal) {
    this.#signal = signal;
  }

  async start() {
    await outbox.sent;
    await this.#load();
    const pulse = () =>
      session.online && performance.now() - this.#loadedAt > REFRESH_MS ? this.#load() : this.#showTraining();
    session.addEventListener("pulse", pulse, { signal: this.#signal });
  }

  async #load() {
    this.#loadedAt = Infinity;
    const facts = await get("overview").finally(() => (this.#loadedAt = performance.now()));
    if (JSON.stringify(facts) !== JSON.stringify(this.#facts)) {
      this.#facts = facts;
      this.#showFacts();
    }
    this.#showTraining();
  }

  async #follow() {
    const { next, to_hold_out: operations } = this.#facts;
    if (next.action in PLACES) return location.assign(`#${PLACES[next.action][1]}`);
    await post("hold-out", { operations });
    await Promise.all([session.refresh(), this.#load()]);
  }

  #showFacts() {
    const { next, to_hold_out: operations, train, test, curve: points, passed_frames: passed } = this.#facts;
    const action = PLACES[next.action]?.[0] ?? `Hold out ${operations.join(", ")}`;
    const waiting = passed > 0 && h("p.quiet", {}, `${counted(passed, "frame")} waiting for the surgeon.`);
    const people = Object.entries(this.#facts.minutes_by_annotator).map(([name, time]) => `${name} ${time.toFixed(1)}`);
    fill(
      this.#next,
      h("div", {}, h("h3", {}, "Next"), h("p", {}, next.reason), waiting),
      h("button.primary", { onclick: () => this.#follow(), title: action }, action),
    );
    fill(
      this.#figures,
      figure((train.minutes + test.minutes).toFixed(1), `minutes${people.length ? `: ${people.join(", ")}` : ""}`),
      figure(train.boxed_frames.toLocaleString("en"), `boxed frames, and ${test.boxed_frames} held out`),
      figure(train.tagged_frames.toLocaleString("en"), "tagged or verified frames"),
      figure(points.length ? percent(points.at(-1).map50) : "–", "held-out mAP50, last refit"),
    );
    const unscored = h("p.quiet", {}, "Box some held-out frames, and every refit adds a point here.");
    fill(
      this.#details,
      card("Labels", this.#table()),
      card("Held-out score by minutes spent", points.length ? curve(points) : unscored),
    );
  }

  #table() {
    const cells = (tag, values) => values.map((value) => h(tag, {}, value));
    const row = ({ name, boxes, held_out_boxes: heldOut, tagged_seconds: seconds, verdicts }, label) => {
      const title = h("th", { colour: session.classes[label]?.colour }, h("span.dot"), name);
      return h("tr", {}, title, cells("td", [boxes, heldOut, clockTime(seconds), verdicts]));
    };
    const head = h("tr", {}, cells("th", ["Class", "Boxes", "Held out", "Tagged in view", "Verdicts"]));
    return h("table", {}, h("thead", {}, head), h("tbody", {}, this.#facts.classes.map(row)));
  }

  #showTraining() {
    const { step, problem } = session.training;
    const [number, map50] = Object.entries(this.#facts.models).at(-1) ?? [];
    const state = JSON.stringify([step, problem, session.model.problem, number, map50, this.#facts.train.boxes]);
    if (state === this.#trainingShown) return;
    this.#trainingShown = state;
    const send = (action) => () => post(`training/${action}`).then(() => session.refresh());
    const score = typeof map50 === "number" ? `, with a held-out mAP50 of ${percent(map50)}` : "";
    const idle = number
      ? `Model ${number} is ready for trocar detect${score}.`
      : "Learn a real-time detector from all labels.";
    const text = step ? step.description + (step.total ? `: ${step.done} of ${step.total}` : "") : idle;
    const bar = step && h("progress", step.total ? { value: step.done, max: step.total } : {});
    const problems = [problem, session.model.problem].map((each) => h("p.problem", {}, each));
    fill(
      this.#training,
      h("div", {}, h("h3", {}, "Full training"), h("p", {}, text), bar, problems),
      step
        ? h("button", { onclick: send("stop") }, "Stop")
        : h("button", { onclick: send("start"), disabled: !this.#facts.train.boxes }, "Train"),
    );
  }
}

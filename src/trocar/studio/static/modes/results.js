// Results: training, and every model with its score, its report and a way to watch it.

import { address } from "../address.js";
import { percent, SCORE_WORDS, stepAction } from "../advice.js";
import { get, post, token } from "../api.js";
import { counted, fill, h, same, singleClick } from "../dom.js";
import { outbox } from "../outbox.js";
import { session } from "../session.js";

const button = (selector, text, run, disabled = false) => h(selector, { onclick: singleClick(run), disabled }, text);

const send = (action, body) => post(`training/${action}`, body).then(() => session.refresh());

export class Results {
  #signal;
  #facts;
  #running;
  #words = h("p");
  #bar = h("progress", { max: 1 });
  #problem = h("p.problem");
  #action = h("span");
  #models = h("div.models");

  elements = [
    h(
      "div.page",
      {},
      h(
        "div.card.training",
        {},
        h("div", {}, h("h3", {}, "Training"), this.#words, this.#bar, this.#problem),
        this.#action,
      ),
      this.#models,
    ),
  ];
  keys = [];

  constructor(_, signal) {
    this.#signal = signal;
    this.#bar.hidden = true;
  }

  async start() {
    await outbox.sent;
    await this.#load();
    const pulse = () => (same(Boolean(session.training.progress), this.#running) ? this.#showTraining() : this.#load());
    session.addEventListener("pulse", pulse, { signal: this.#signal });
  }

  async #load() {
    const running = (this.#running = Boolean(session.training.progress));
    const { models, can_train: canTrain } = (this.#facts = await get("results"));
    const start = button("button.primary", "Train", () => send("start"), !canTrain);
    fill(this.#action, running ? button("button", "Stop", () => send("stop")) : start);
    fill(
      this.#models,
      models.toReversed().map((model) => this.#model(model)),
    );
    this.#showTraining();
  }

  #showTraining() {
    const { progress, problem } = session.training;
    const idle = this.#facts.can_train
      ? "Learn a real-time detector from all labels. You can go on labelling meanwhile."
      : "Box some frames first: training learns from those.";
    this.#words.textContent = progress ? `${progress.description} · ${timeLeft(progress.seconds_left)}` : idle;
    Object.assign(this.#bar, { hidden: !progress, value: progress?.share ?? 0 });
    this.#problem.textContent = problem;
  }

  #model({ number, operations, map50, presence_map: presence, caveats, has_report: hasReport }) {
    const score = (value, words) =>
      value !== null && h("p", {}, h("strong", {}, percent(value)), h("span.quiet", {}, words));
    const isScored = map50 !== null || presence !== null;
    const report = { href: `/api/report?${new URLSearchParams({ model: number, token })}`, target: "_blank" };
    const { obstacle } = this.#facts;
    const scoring = obstacle
      ? stepAction(obstacle)
      : { text: isScored ? "Score again" : "Score it", run: () => send("start", { model: number }) };
    return h(
      "div.card.model",
      {},
      h(
        "div",
        {},
        h(
          "h2",
          {},
          `Model ${number}`,
          h("span.quiet", { title: operations.join(", ") }, `learned from ${counted(operations.length, "operation")}`),
        ),
        score(map50, SCORE_WORDS),
        score(presence, "How well it tells which instruments are in view on held-out clips (presence mAP)."),
        !isScored && h("p.quiet", {}, `No score yet. ${obstacle?.reason ?? ""}`),
        caveats.map((each) => h("p.caveat", {}, each)),
      ),
      hasReport && h("a.button", report, "Report"),
      h("a.button", { href: address(["playback", number]) }, "Watch it"),
      button("button", scoring.text, async () => (await scoring.run(), this.#load()), this.#running),
    );
  }
}

function timeLeft(seconds) {
  if (seconds === null) return "working out the time left";
  return seconds < 60 ? "less than a minute left" : `about ${counted(Math.round(seconds / 60), "minute")} left`;
}

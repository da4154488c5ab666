// Results: training, every model with its score, its report and a way to watch it, and the analysis of the operations.

import { address } from "../address.js";
import { percent, PRESENCE_WORDS, SCORE_WORDS, stepAction } from "../advice.js";
import { get, token } from "../api.js";
import { counted, fill, h, singleClick } from "../dom.js";
import { outbox } from "../outbox.js";
import { isRunning, startTask, taskBar } from "../task.js";

const file = (path, query, text, how = { target: "_blank" }) =>
  h("a.button", { href: `/api/${path}?${new URLSearchParams({ ...query, token })}`, ...how }, text);

const taskButton = (selector, text, task, possible = true) =>
  h(selector, { onclick: singleClick(() => startTask(task)), disabled: isRunning() || !possible }, text);

const offer = (title, words, ...actions) =>
  h("div.card.offer", {}, h("div", {}, h("h3", {}, title), h("p", {}, words)), actions);

export class Results {
  #cards = h("div.models");
  keys = [];

  constructor(_, signal) {
    const bar = taskBar(() => this.#load(), signal);
    this.elements = [h("div.page", {}, bar, this.#cards)];
  }

  async start() {
    await outbox.sent;
    await this.#load();
  }

  async #load() {
    const { models, remedies, poor, adaptable, analysis: files, can_train: canTrain } = await get("results");
    const cards = models.toReversed().map((model) => this.#model(model, remedies));
    fill(
      this.#cards,
      poor && mending(poor),
      adaptable ? adapting(adaptable) : training(canTrain),
      cards[0],
      models.length > 0 && analysis(models.at(-1), files),
      cards.slice(1),
    );
  }

  #model({ number, operations, map50, presence_map: presence, caveats, has_report: hasReport }, remedies) {
    const score = (value, words) =>
      value !== null && h("p", {}, h("strong", {}, percent(value)), h("span.quiet", {}, words));
    const isScored = map50 !== null || presence !== null;
    const remedy = ({ text, run }) => h("button", { onclick: singleClick(() => this.#after(run)) }, text);
    const source = h("span.quiet", { title: operations.join(", ") }, `from ${counted(operations.length, "operation")}`);
    const facts = [
      h("h2", {}, `Model ${number}`, source),
      score(map50, SCORE_WORDS),
      score(presence, PRESENCE_WORDS),
      !isScored && h("p.quiet", {}, `No score yet. ${remedies[0]?.reason ?? ""}`),
      caveats.map((each) => h("p.caveat", {}, each)),
    ];
    const actions = [
      h("a.button", { href: address(["playback", number]) }, "Watch it"),
      hasReport && file("report", { model: number }, "Report"),
      hasReport && map50 !== null && h("a.button", { href: address(["errors", number]) }, "See its mistakes"),
      remedies.map(stepAction).map(remedy),
      !remedies.length &&
        taskButton("button", isScored ? "Score again" : "Score it", { command: "evaluate", model: number }),
    ];
    return h("div.card.model", {}, ...facts, h("div.buttons", {}, ...actions));
  }

  async #after(run) {
    await run();
    await this.#load();
  }
}

function training(canTrain) {
  const words = canTrain
    ? "Learn a real-time detector from all labels. You can go on labelling meanwhile."
    : "Box some frames first: training learns from those.";
  return offer("A new model", words, taskButton("button.primary", "Train", { command: "train" }, canTrain));
}

function mending(step) {
  const { text, run } = stepAction(step);
  return offer("New operations", step.reason, h("button.primary", { onclick: singleClick(run) }, text));
}

function adapting(model) {
  const words = `Your new labels are on operations that model ${model} has not seen. Adapting it is quicker than training anew.`;
  const adapt = taskButton("button.primary", `Adapt model ${model}`, { command: "adapt", model });
  return offer("A new model", words, taskButton("button", "Train anew", { command: "train" }), adapt);
}

function analysis({ number }, files) {
  const words = `Which instrument was in use when, and how it moved, in every operation. Model ${number} finds them.`;
  const link = (name, ...shown) => file("analysis", { file: name }, ...shown);
  const links = files.map((name) =>
    name.endsWith(".csv") ? link(name, name, { download: name }) : link(name, "Analysis report"),
  );
  const start = taskButton("button", files.length ? "Analyse again" : "Analyse", { command: "analyze", model: number });
  return h("div.card.model", {}, h("h3", {}, "The operations"), h("p", {}, words), h("div.buttons", {}, links, start));
}

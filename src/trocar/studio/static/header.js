// What is always in view: the model's state, whether everything is saved, and edits that were refused.

import { $, fill, h } from "./dom.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";

function show(element, tone, text, title = "") {
  Object.assign(element, { className: `status ${tone}`, textContent: text, title });
}

function showSaving() {
  if (outbox.refused.size) show($("#saving"), "bad", "Not saved");
  else if (outbox.failing) show($("#saving"), "bad", "Not saved, retrying");
  else if (outbox.jobs.length) show($("#saving"), "busy", "Saving");
  else if (!session.online) show($("#saving"), "busy", "Saved, but offline");
  else show($("#saving"), "good", "Saved");
}

function showModel() {
  const { enabled, problem, step, refits } = session.model;
  if (!enabled) show($("#model"), "", "Proposals off");
  else if (problem) show($("#model"), "bad", "Model stopped", problem);
  else if (step) show($("#model"), "busy", "Model learning", `${step.description}: ${step.done} of ${step.total}`);
  else if (refits) show($("#model"), "good", `Model refit ${refits}`);
  else show($("#model"), "", "No model yet", "It starts to propose boxes after a few accepted frames.");
}

function showRefusals() {
  const row = ([job, { message, stale }]) =>
    h(
      "div",
      {},
      h("span", {}, `${message} Your edit is kept in this tab.`),
      h("button", { onclick: () => outbox.insist(job) }, stale ? "Keep mine" : "Try again"),
      h("button", { onclick: () => outbox.discard(job) }, stale ? "Take theirs" : "Discard"),
    );
  fill($("#refusals"), [...outbox.refused].map(row));
}

export function watchHeader() {
  outbox.addEventListener("change", showSaving);
  outbox.addEventListener("change", showRefusals);
  session.addEventListener("pulse", () => {
    $("#project").textContent = session.project;
    $("#annotator").textContent = session.annotator;
    showModel();
    showSaving();
  });
}

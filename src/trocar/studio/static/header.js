// What is always in view: the model's state, whether everything is saved, and questions for the surgeon.

import { $, counted } from "./dom.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";

function show(element, tone, text, title = "") {
  Object.assign(element, { className: `status ${tone}`, textContent: text, title });
}

function showSaving() {
  if (outbox.failing) show($("#saving"), "bad", "Not saved, retrying");
  else if (outbox.jobs.length) show($("#saving"), "busy", "Saving");
  else if (!session.online) show($("#saving"), "busy", "Saved, but offline");
  else show($("#saving"), "good", "Saved");
}

function showModel() {
  const { enabled, problem, step, refits } = session.model;
  if (!enabled) show($("#model"), "", "Proposals off");
  else if (problem) show($("#model"), "bad", "Model stopped", problem);
  else if (step) show($("#model"), "busy", "Model learning", `${step.description}: ${step.done} of ${step.total}`);
  else if (refits)
    show($("#model"), "good", "Model ready", `It has learned from your labels ${counted(refits, "time")}.`);
  else show($("#model"), "", "No model yet", "It starts to propose boxes after a few accepted frames.");
}

/** In the tab's title too, since the surgeon may be looking at another. */
function showQuestions() {
  const waiting = session.person.surgeon ? session.passed : 0;
  $("#questions").textContent = waiting ? `${counted(waiting, "frame")} for you` : "";
  document.title = waiting ? `(${waiting}) Trocar` : "Trocar";
}

export function watchHeader() {
  outbox.addEventListener("change", showSaving);
  session.addEventListener("pulse", () => {
    $("#project").textContent = session.project;
    $("#annotator").textContent = session.annotator;
    showModel();
    showSaving();
    showQuestions();
  });
}

// What is always in view: the model's state or the running task, whether everything is saved, and questions for the surgeon.

import { goTo } from "./address.js";
import { $, counted, toast } from "./dom.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { isRunning, TASK_NAMES } from "./task.js";

let wasRunning = false;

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
  const { command, progress } = session.task;
  if (progress)
    show($("#model"), "busy", `${TASK_NAMES[command]} ${Math.floor(100 * progress.share)}%`, progress.description);
  else if (!enabled) show($("#model"), "", "Proposals off");
  else if (problem) show($("#model"), "bad", "Model stopped", problem);
  else if (step) show($("#model"), "busy", "Model learning", `${step.description}: ${step.done} of ${step.total}`);
  else if (refits)
    show($("#model"), "good", "Model ready", `It has learned from your labels ${counted(refits, "time")}.`);
  else show($("#model"), "", "No model yet", "It starts to propose boxes after a few accepted frames.");
}

/** Results and Audit show that themselves. */
function announceEnd() {
  const [{ command, problem }, hasEnded] = [session.task, wasRunning && !isRunning()];
  wasRunning = isRunning();
  if (hasEnded && !$(".task")) toast(problem ?? `${TASK_NAMES[command]} has ended.`);
}

/** In the tab's title too, since the surgeon may be looking at another. */
function showQuestions() {
  const waiting = session.person.surgeon ? session.passed : 0;
  $("#questions").textContent = waiting ? `${counted(waiting, "frame")} for you` : "";
  document.title = waiting ? `(${waiting}) Trocar` : "Trocar";
}

export function watchHeader() {
  outbox.addEventListener("change", showSaving);
  $("#questions").onclick = (event) => {
    event.preventDefault();
    goTo("#box"); // afresh, since Box may be open already
  };
  session.addEventListener("pulse", () => {
    $("#project").textContent = session.project;
    $("#annotator").textContent = session.annotator;
    showModel();
    announceEnd();
    showSaving();
    showQuestions();
  });
}

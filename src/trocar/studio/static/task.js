// The one long task that the studio runs at a time, such as training: its bar, the time left, and a way to stop it.

import { post } from "./api.js";
import { counted, h, singleClick } from "./dom.js";
import { session } from "./session.js";

export const TASK_NAMES = {
  train: "Training",
  adapt: "Adapting",
  evaluate: "Scoring",
  analyze: "Analysing",
  audit: "Checking labels",
};

export const isRunning = () => Boolean(session.task.progress);

const send = (action, task) => post(`task/${action}`, task).then(() => session.refresh());

export const startTask = (task) => send("start", task);

/** It shows only while a task runs, or if the last one failed. `changed` is called when one starts or ends. */
export function taskBar(changed, signal) {
  const [title, words, problem, bar] = [h("h3"), h("p"), h("p.problem"), h("progress", { max: 1 })];
  const stop = h("button", { onclick: singleClick(() => send("stop")) }, "Stop");
  const element = h("div.card.task", {}, h("div", {}, title, words, bar, problem), stop);
  let wasRunning = isRunning();
  function show() {
    const { command, progress, problem: text } = session.task;
    element.hidden = !progress && !text;
    bar.hidden = stop.hidden = !progress;
    bar.value = progress?.share ?? 0;
    title.textContent = TASK_NAMES[command];
    words.textContent = progress && `${progress.description} · ${timeLeft(progress.seconds_left)}`;
    problem.textContent = text;
    if (wasRunning !== (wasRunning = isRunning())) changed();
  }
  session.addEventListener("pulse", show, { signal });
  show();
  return element;
}

function timeLeft(seconds) {
  if (seconds === null) return "working out the time left";
  return seconds < 60 ? "less than a minute left" : `about ${counted(Math.round(seconds / 60), "minute")} left`;
}

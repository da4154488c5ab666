// The page of `detect --show`. A picture that has stopped is dimmed, so that nobody takes it for the present.

import { $, clockTime, fill, h } from "./dom.js";

const token = new URLSearchParams(location.search).get("token");

const PATIENCE_MS = 2500; // at least, and longer for a stream whose pictures come further apart

function setState(text, live = false) {
  $("#state").textContent = text;
  document.body.classList.toggle("live", live);
}

function draw(picture, { source, time, width, height, boxes }) {
  Object.assign($("canvas"), { width, height }).getContext("bitmaprenderer").transferFromImageBitmap(picture);
  $("#source").textContent = `${source} · ${width}×${height} · ${clockTime(time)}`;
  const names = boxes.map((box) => (box.track === null ? box.class : `${box.class} #${box.track}`));
  fill($("footer"), ...names.sort().map((name) => h("span", {}, name)));
  setState("Live", true);
}

async function follow() {
  for (let after = "", shownAt = performance.now(), gap = 0; ;) {
    const answer = await fetch(`/frame?after=${after}`, { headers: { "X-Token": token } });
    if (!answer.ok) return;
    if (answer.status === 204) {
      if (performance.now() - shownAt > Math.max(PATIENCE_MS, 2 * gap)) setState("Waiting for a picture");
      continue;
    }
    const facts = JSON.parse(answer.headers.get("X-Frame"));
    draw(await createImageBitmap(await answer.blob()), facts);
    // One long stall must not make the page patient with the next.
    gap = after === "" ? 0 : Math.min(performance.now() - shownAt, 2 * Math.max(gap, PATIENCE_MS / 2));
    [after, shownAt] = [facts.frame, performance.now()];
  }
}

const stopped = () => setState("Stopped");
follow().then(stopped, stopped);

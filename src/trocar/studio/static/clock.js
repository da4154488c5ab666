// Active time: the gaps between inputs, leaving out any long enough to mean that the user was away.

const IDLE_SECONDS = 15;

let last = performance.now();
let active = 0;

/** Playback calls this too, since watching is work. */
export function tick() {
  const now = performance.now();
  const gap = (now - last) / 1000;
  if (gap <= IDLE_SECONDS && !document.hidden) active += gap;
  last = now;
}

/** The active seconds since the last call. */
export function takeSeconds() {
  tick();
  const seconds = active;
  active = 0;
  return seconds;
}

for (const event of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(event, tick, true);
addEventListener("focus", () => (last = performance.now()));

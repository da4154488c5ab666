// The part of the page's address that says what is shown, such as `#tag/case1?start=0`. It outlasts a reload.

export function address(parts, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== ""));
  return `#${parts.map(encodeURIComponent).join("/")}${given.size ? `?${given}` : ""}`;
}

export function readAddress() {
  const [path, query] = location.hash.slice(1).split("?");
  const [id, ...parts] = path.split("/").map(decodeURIComponent);
  return { id, parts, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Show an address afresh, even if it is the present one. */
export function goTo(hash) {
  if (location.hash === hash) dispatchEvent(new Event("hashchange"));
  else location.assign(hash);
}

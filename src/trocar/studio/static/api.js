// Requests to the studio's server.

const token = new URLSearchParams(location.search).get("token");
const KEEPALIVE_LENGTH = 16_000; // browsers allow 64 kB in all to outlive a page

/** The server understood and said no, so sending the same again will not help. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.stale = status === 409;
  }
}

export async function request(path, { query = {}, body, lasting = false }) {
  const json = JSON.stringify(body);
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: { "X-Token": token, "Content-Type": "application/json" },
    body: json,
    keepalive: lasting && json.length < KEEPALIVE_LENGTH,
  }).catch(() => {
    throw new Error("The studio is not answering. Is `trocar annotate` still running?");
  });
  if (response.ok) return response;
  const message = await response.text();
  throw response.status < 500 ? new Refusal(message, response.status) : new Error(message);
}

export const get = async (path, query) => (await request(path, { query })).json();

export const post = async (path, body = {}, lasting = false) => (await request(path, { body, lasting })).json();

// Requests to the studio's server.

export const token = new URLSearchParams(location.search).get("token");
const KEEPALIVE_LENGTH = 16_000; // browsers allow 64 kB in all to outlive a page

/** A request did not succeed. */
export class Failure extends Error {}

/** The server understood and said no, so sending the same again will not help. */
export class Refusal extends Failure {}

/** Someone else changed the same thing. It has their name as `who`, the time as `when`, and their version. */
export class Clash extends Refusal {
  constructor(facts) {
    super(`${facts.who} changed this too.`);
    Object.assign(this, facts);
  }
}

/** The server has another token than this page. */
export class WrongToken extends Failure {}

export function away() {
  throw new Failure("The studio is not answering. Is `trocar annotate` still running?");
}

export async function request(path, { query = {}, body, lasting = false }) {
  const json = JSON.stringify(body);
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: { "X-Token": token, "Content-Type": "application/json" },
    body: json,
    keepalive: lasting && json.length < KEEPALIVE_LENGTH,
  }).catch(away);
  if (response.ok) return response;
  if (response.status === 409) throw new Clash(await response.json());
  const Kind = response.status === 401 ? WrongToken : response.status < 500 ? Refusal : Failure;
  throw new Kind(await response.text());
}

export const get = async (path, query) => (await request(path, { query })).json().catch(away);

export const post = async (path, body = {}, lasting = false) =>
  (await request(path, { body, lasting })).json().catch(away);

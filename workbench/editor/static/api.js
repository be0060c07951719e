// The editor's own routes. A failure's message is written for people.

const UNREACHABLE = "Shapewright is not answering. Check that it is still running.";
// Browsers finish a request of up to 64 kB even after its page has gone.
const KEEPALIVE_BYTES = 60_000;

export class Refusal extends Error {}

export const url = (project, path) => `/editor/${encodeURIComponent(project)}/${path}`;

export function get(project, path, query = {}) {
  return request(`${url(project, path)}?${new URLSearchParams(query)}`, { cache: "no-store" });
}

export function post(project, path, value, { lasting = false } = {}) {
  const body = JSON.stringify(value);
  return request(url(project, path), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
    keepalive: lasting && body.length < KEEPALIVE_BYTES,
  });
}

async function request(address, options) {
  let response, answer;
  try {
    response = await fetch(address, options);
    answer = await response.json();
  } catch {
    throw new Error(response ? "Shapewright could not answer. See its terminal." : UNREACHABLE);
  }
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

export const newKey = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");

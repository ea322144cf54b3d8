// Calls to the service. Addresses are relative to this file, so a path prefix needs no setting.

const ROOT = new URL("../", import.meta.url);
const CALL_MS = 20_000;
const TURN_MS = 120_000;

export class ApiError extends Error {
  /** `status` is 0 when no whole answer came. */
  constructor(status, { code = "unreachable", message = "" } = {}) {
    super(message);
    Object.assign(this, { status, code });
  }

  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

let token = null;
let renew = async () => null;
let renewal = null;

/** `whenRefused` may give a fresh token, with which the refused call is made again. */
export function authorise(newToken, whenRefused = renew) {
  token = newToken;
  renew = whenRefused;
}

/** route`users/${id}/memory` escapes what it is given. */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);
export const put = (path, body) => call("PUT", path, body);
export const remove = (path) => call("DELETE", path);
export const download = async (path) => (await request("GET", path, undefined, TURN_MS)).blob();

/** One turn: `onText` gets the answer as it is written, and the whole reply is returned. */
export async function streamTurn(body, onText) {
  const response = await request("POST", "chat/stream", body, TURN_MS);
  for await (const { event, data } of serverEvents(response)) {
    if (event === "token") onText(data.text);
    if (event === "reply") return data;
    if (event === "error") throw new ApiError(500, data.error ?? data);
  }
  throw new ApiError(0);
}

async function call(method, path, body) {
  const response = await request(method, path, body, CALL_MS);
  return response.status === 204 ? null : response.json().catch(unreachable);
}

async function request(method, path, body, timeout) {
  const attempt = () => {
    const headers = {};
    if (token) headers.Authorization = `Bearer ${token}`;
    if (body) headers["Content-Type"] = "application/json";
    const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(timeout) };
    return fetch(new URL(path, ROOT), options).catch(unreachable);
  };
  const tried = token;
  let response = await attempt();
  if (response.status === 401 && (token !== tried || (await renewed()))) response = await attempt();
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.error);
}

/** Calls that are refused together share one renewal. */
function renewed() {
  renewal ??= renew()
    .then((fresh) => fresh && (token = fresh))
    .finally(() => (renewal = null));
  return renewal;
}

async function* serverEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) return;
    const blocks = (unread + value).split(/\r?\n\r?\n/);
    unread = blocks.pop();
    for (const block of blocks) {
      const lines = block.split(/\r?\n/);
      const field = (name) => lines.find((line) => line.startsWith(`${name}:`))?.slice(name.length + 1).trim();
      if (field("data")) yield { event: field("event"), data: JSON.parse(field("data")) };
    }
  }
}

function unreachable() {
  throw new ApiError(0);
}

// Calls to the service. Addresses are relative to this file, so a path prefix needs no setting.

const ROOT = new URL("../", import.meta.url);
const CALL_MS = 20_000;
const TURN_MS = 120_000;

export class ApiError extends Error {
  /** `status` is 0 when no whole answer came. */
  constructor(status, { code, message, cause } = {}) {
    super(message, { cause });
    this.status = status;
    this.code = code;
  }

  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

let token = null;
let renew = async () => null;
let renewal = null;

/** `whenRefused` may give a fresh token, with which the refused call is made again. */
export function authorise(newToken, whenRefused) {
  token = newToken;
  renew = whenRefused;
}

/** route`users/${id}/memory` escapes what it is given. */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const get = (path) => request("GET", path).then(json);
export const post = (path, body) => request("POST", path, body).then(json);
export const put = (path, body) => request("PUT", path, body).then(json);
export const remove = (path) => request("DELETE", path).then(json);
export const upload = (path, file) => request("POST", path, file, TURN_MS).then(json);
export const download = async (path) => (await request("GET", path, undefined, TURN_MS)).blob();

/** One turn: `onText` gets the answer's text, and the whole reply is returned. */
export async function streamTurn(body, onText) {
  const response = await request("POST", "chat/stream", body, TURN_MS);
  for await (const { event, data } of serverEvents(response)) {
    if (event === "token") onText(data.text);
    if (event === "reply") return data;
    if (event === "error") throw new ApiError(500, data.error);
  }
  throw new ApiError(0);
}

/** `{role, id, token}` for a token that the service accepts, or else null. */
export async function holderOf(given) {
  // Anything else could not go into a header.
  if (given !== null && !/^[!-~]+$/.test(given)) return null;
  const response = await attempt(given, "GET", "me");
  return response.status === 401 ? null : { ...(await json(await accepted(response))), token: given };
}

async function request(...what) {
  const tried = token;
  const response = await attempt(tried, ...what);
  const hasFreshToken = response.status === 401 && (token !== tried || (await renewed()));
  return accepted(hasFreshToken ? await attempt(token, ...what) : response);
}

function attempt(bearer, method, path, body, timeout = CALL_MS) {
  const headers = {};
  if (bearer) headers.Authorization = `Bearer ${bearer}`;
  const isJson = body && !(body instanceof Blob);
  if (isJson) headers["Content-Type"] = "application/json";
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body, signal: AbortSignal.timeout(timeout) };
  return fetch(new URL(path, ROOT), options).catch(unreachable);
}

async function accepted(response) {
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.error);
}

const json = (response) => response.json().catch(unreachable);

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

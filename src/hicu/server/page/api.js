// Calls to the server, and the token that they carry.

import { ask, byId, element, pause } from "./dom.js";

const TRIES_WHILE_BUSY = 5;
const TOKEN = /^[\x21-\x7e][\x20-\x7e]*$/; // what a header can hold
const LINK_LIFE = 60_000; // milliseconds for which a download stays available

let askingForToken = null;

/** Call a route. A failure has the reply's `status` and `reason`, and `isPassing` if trying again may help. */
export async function call(route, body, options = {}) {
  for (let tries = 1; ; tries++) {
    const token = sessionStorage.getItem("token");
    const reply = await send(route, body, token, options);
    if (reply.ok) return reply;
    if (reply.status === 401) {
      if (token === sessionStorage.getItem("token")) await askForToken(token !== null);
    } else if (reply.status === 503 && tries < TRIES_WHILE_BUSY) {
      await pause(1000 * (reply.headers.get("Retry-After") || 1));
    } else {
      const { detail, reason } = await reply.json().catch(() => ({}));
      const words = detail ?? (reply.status === 413 ? "That is too large for this server." : `The server answered ${reply.status}.`);
      throw Object.assign(new Error(words), { status: reply.status, reason, isPassing: reply.status >= 500 });
    }
  }
}

function send(route, body, token, options) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const request = { headers, ...options };
  if (body !== undefined) {
    const isFile = body instanceof Blob;
    headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
    Object.assign(request, { method: "POST", body: isFile ? body : JSON.stringify(body) });
  }
  return fetch(`v1/${route}`, request).catch(unreachable);
}

function unreachable() {
  throw Object.assign(new Error("The server cannot be reached."), { isPassing: true });
}

/** The reply's JSON, or null if it has no content. */
export async function json(route, body, options) {
  const reply = await call(route, body, options);
  return reply.status === 204 ? null : reply.json().catch(unreachable);
}

/** A route with those of the parameters that have a value. */
export function query(route, parameters) {
  return `${route}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null))}`;
}

/** All the calls that need a token wait for one question. */
function askForToken(wasWrong) {
  askingForToken ??= readToken(wasWrong).finally(() => (askingForToken = null));
  return askingForToken;
}

async function readToken(wasWrong) {
  const box = byId("token");
  for (;;) {
    byId("token-problem").textContent = wasWrong ? "That token is wrong. Try again." : "";
    box.value = "";
    await ask(byId("token-dialog"));
    const token = box.value.trim();
    if (TOKEN.test(token)) return sessionStorage.setItem("token", token);
    wasWrong = token !== "";
  }
}

export async function download(route, name) {
  const href = URL.createObjectURL(await (await call(route)).blob().catch(unreachable));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE);
}

/** What is known of each code that has been looked up: its title, path and children. */
export const details = new Map();

export async function lookUp(code) {
  if (details.has(code)) return;
  const unknown = { code, title: "", path: [], children: [], isUnknown: true };
  const found = await json(`codes/${encodeURIComponent(code)}`).catch((error) => (error.status === 404 ? unknown : Promise.reject(error)));
  details.set(code, found);
}

/** Runs `task` with a signal that is aborted by the next call. The result goes to `use` only if there has been none. */
export function latestOnly(task, use) {
  let latest = new AbortController();
  return async (...given) => {
    latest.abort();
    const { signal } = (latest = new AbortController());
    try {
      const result = await task(signal, ...given);
      if (!signal.aborted) use(result);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  };
}

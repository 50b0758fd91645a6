import { ask, byId } from "./dom.js";

const TRIES = 5;

/** Call a route. It asks for the token when the server wants one, and waits when the server is busy. */
export async function call(route, body) {
  for (let tries = 1; ; tries++) {
    const token = sessionStorage.getItem("token");
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const request = { headers };
    if (body !== undefined) {
      const isFile = body instanceof Blob;
      headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
      Object.assign(request, { method: "POST", body: isFile ? body : JSON.stringify(body) });
    }
    const reply = await fetch(`v1/${route}`, request).catch(() => {
      throw new Error("The server cannot be reached. Your work is still on this page.");
    });
    if (reply.ok) return reply;
    if (reply.status === 401 && tries < TRIES) {
      await ask(byId("token-dialog"));
      sessionStorage.setItem("token", byId("token").value.trim());
    } else if (reply.status === 503 && tries < TRIES) {
      await new Promise((resolve) => setTimeout(resolve, 1000 * (reply.headers.get("Retry-After") || 1)));
    } else {
      const { detail } = await reply.json().catch(() => ({ detail: `The server answered ${reply.status}.` }));
      throw Object.assign(new Error(detail), { status: reply.status });
    }
  }
}

export const json = async (route, body) => (await call(route, body)).json();

/** What is known of each code that has been looked up: its title, path and children. */
export const details = new Map();

export async function lookUp(code) {
  if (!details.has(code)) details.set(code, await json(`codes/${encodeURIComponent(code)}`));
  return details.get(code);
}

/** A function that runs `task` and gives its result to `use`, unless it has been called again since. */
export function latestOnly(task, use) {
  let calls = 0;
  return async (...given) => {
    const mine = ++calls;
    const result = await task(() => mine === calls, ...given);
    if (mine === calls) use(result);
  };
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

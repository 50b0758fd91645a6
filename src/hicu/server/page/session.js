// The model that is served, and the person at the page.

import { details, json } from "./api.js";
import { ask, byId, pause, say } from "./dom.js";

const RETRY_AFTER = 2000; // milliseconds

export const session = { model: null, name: "", isLead: false, isSignedIn: false, reservationSeconds: 0 };

/** Resolves once the server has answered, with a token if it wants one, and the person has a name. */
export async function startSession() {
  let caller;
  while (!caller) {
    try {
      [caller] = await Promise.all([json("me"), refreshModel()]);
    } catch (error) {
      say(`${error.message} Trying again.`, true);
      await pause(RETRY_AFTER);
    }
  }
  say("");
  session.isLead = caller.role === "lead";
  session.isSignedIn = caller.name !== null;
  session.reservationSeconds = caller.reservation_seconds;
  session.name = caller.name ?? localStorage.getItem("reviewer")?.trim() ?? "";
  document.body.classList.toggle("stores", session.model.reviews);
  document.body.classList.toggle("leads", session.isLead && session.model.reviews);
  while (session.model.reviews && !session.name) await askForName();
  byId("person-name").textContent = session.name;
  byId("sign-out").textContent = session.isSignedIn ? "Sign out" : "Change name";
}

async function askForName() {
  await ask(byId("name-dialog"));
  session.name = byId("name").value.trim();
  localStorage.setItem("reviewer", session.name);
}

export function signOut() {
  if (session.isSignedIn) sessionStorage.removeItem("token");
  localStorage.removeItem("reviewer");
  location.assign(location.pathname);
}

export async function refreshModel() {
  const model = (session.model = await json("model"));
  details.clear();
  const systems = model.code_systems.map(({ name, release }) => `${name} ${release}`.trim()).join(", ");
  byId("model").textContent = `${systems} · model ${model.id}${model.calibrated ? "" : " · scores are not calibrated"}`;
}

// The review page: start the session, and join the controls to the desk.

import { Desk } from "./desk.js";
import { action, byId, counted, ignoreDoubleClicks, say } from "./dom.js";
import { setUpKeys } from "./keys.js";
import { session, signOut, startSession } from "./session.js";
import { loadFile } from "./upload.js";

const SUGGEST_AFTER_SLIDING = 100; // milliseconds
const RENEWALS_IN_A_RESERVATION = 3;
const LEAST_RENEWAL_INTERVAL = 1000; // milliseconds

ignoreDoubleClicks();
await startSession();
const desk = new Desk();
setUpKeys(desk);

const openLink = action(() => desk.open(decodeURIComponent(location.hash.slice(1))));

async function onFile({ target }) {
  const [file] = target.files;
  if (!file) return;
  const worklist = await loadFile(file).finally(() => (target.value = ""));
  if (!worklist) return desk.worklist.refresh();
  await desk.worklist.select(worklist.id);
  const hasRemarks = worklist.errors.length + worklist.warnings.length > 0;
  byId("list-remarks").open = hasRemarks;
  await desk.next();
  const loaded = worklist.existing ? `${file.name} was loaded before, so this is that list.` : `Loaded ${counted(worklist.notes, "note")}.`;
  if (!byId("message").textContent) say(hasRemarks ? `${loaded} Read the remarks beside the list.` : loaded);
}

/** A reservation lapses when its coder has walked away, and not while they read. */
function renewReservationsWhileInUse() {
  let isInUse = false;
  for (const kind of ["keydown", "pointermove", "wheel"]) addEventListener(kind, () => (isInUse = true), { passive: true });
  const interval = Math.max((1000 * session.reservationSeconds) / RENEWALS_IN_A_RESERVATION, LEAST_RENEWAL_INTERVAL);
  setInterval(() => {
    if (isInUse) desk.renewReservation();
    isInUse = false;
  }, Math.min(interval, 2 ** 31 - 1));
}

const confidence = byId("confidence");
byId("slider").hidden = !session.model.calibrated;
byId("codes-name").hidden = session.model.calibrated;
confidence.oninput = () => {
  byId("confidence-words").value = Number(confidence.value) ? `${confidence.value}%` : "default";
  desk.suggestions.refresh(SUGGEST_AFTER_SLIDING);
};

const clicks = {
  new: desk.openNew,
  next: desk.next,
  save: desk.save,
  finish: desk.finish,
  history: desk.showHistory,
  "give-back": desk.giveBack,
  "accept-all": () => desk.acceptAll(),
  undo: () => desk.review.undo(),
  redo: () => desk.review.redo(),
  load: () => byId("file").click(),
  "sign-out": async () => (await desk.mayLeave()) && signOut(),
};
for (const [id, act] of Object.entries(clicks)) byId(id).addEventListener("click", () => act());
byId("file").onchange = action(onFile);
addEventListener("beforeunload", (event) => desk.review.isSafe || !desk.review.content.text.trim() || event.preventDefault());

if (session.model.reviews) {
  addEventListener("hashchange", () => location.hash && openLink());
  renewReservationsWhileInUse();
  await desk.worklist.refresh();
  if (location.hash) await openLink();
}
document.body.dataset.ready = "";

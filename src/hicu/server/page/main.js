// The note in hand: suggest as it is written, save its review, and answer the keyboard.

import { call, json, latestOnly, pause } from "./api.js";
import { Codes } from "./codes.js";
import { ask, byId, element, say } from "./dom.js";
import { setUpSearch } from "./search.js";
import { Worklist } from "./worklist.js";

const reporting = (task) => (...given) => task(...given).catch((error) => say(error.message, true));
const model = await reporting(json)("model");
const [note, patient, reviewer, confidence] = ["note", "patient", "reviewer", "confidence"].map(byId);
const codes = new Codes(model.calibrated, () => changes++);
const worklist = new Worklist(reporting(async (id) => mayLeave() && open(id)));
let inHand = { id: null, version: 0 };
let [changes, savedChanges, isSaving] = [0, 0, false];

const isUnsaved = () => model.reviews && changes !== savedChanges;
const mayLeave = () => !isUnsaved() || confirm("This note has changes that are not saved. Leave it?");
const savedReview = (id) =>
  json(`reviews/${encodeURIComponent(id)}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

const suggest = reporting(
  latestOnly(
    async (isLatest, delay = 0) => {
      await pause(delay);
      const text = note.value;
      const options = { top: 30, min_confidence: confidence.value / 100 || null };
      return [isLatest() && text.trim() ? await json("suggest", { text, ...options }) : null, text];
    },
    ([prediction, text]) => codes.show(prediction, text),
  ),
);

/** Show which note is in hand. A saved or listed text is locked, so that the next note is never pasted over it. */
function name(id, locked) {
  const { version, finished, reviewer: by, text } = worklist.notes.get(id) ?? {};
  byId("note-name").textContent = id ?? "New note";
  byId("note-state").textContent = version ? `${finished ? "Finished" : "Draft"} by ${by}` : "";
  note.readOnly = locked;
  byId("edit").hidden = !locked || text !== undefined;
  history.replaceState(null, "", id ? `#${encodeURIComponent(id)}` : location.pathname);
  worklist.current = id;
  worklist.render();
}

/** Open a note of the worklist or of the database, or with no id, an empty one. */
const open = latestOnly(
  async (_, id) => {
    const changesThen = changes;
    let review = id && model.reviews ? await savedReview(id) : null;
    if (review && (worklist.notes.get(id)?.text ?? review.text) !== review.text) {
      id = worklist.displace(id);
      review = await savedReview(id);
    }
    return [id, review, changesThen];
  },
  ([id, review, changesThen]) => {
    if (changes !== changesThen && !mayLeave()) return;
    const listed = worklist.notes.get(id);
    const { version = 0, finished, reviewer: by, saved_at } = review ?? {};
    if (review) worklist.update(id, { version, finished, reviewer: by, saved_at });
    const opened = (inHand = { id: review || listed ? id : null, version });
    note.value = review?.text ?? listed?.text ?? "";
    note.scrollTop = 0;
    patient.value = review?.patient ?? listed?.patient ?? "";
    codes.reset(review);
    savedChanges = changes;
    name(opened.id, opened.id !== null);
    say("");
    if (!note.readOnly) note.focus();
    suggest().then(() => opened === inHand && note.readOnly && codes.move(0));
  },
);

/** Returns whether the review was stored. */
async function store(finished) {
  const [own, changesNow] = [inHand, changes];
  own.id ??= `note-${new Date().toISOString().slice(0, 10)}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  const review = {
    note_id: own.id,
    text: note.value,
    patient: patient.value.trim(),
    model: codes.prediction?.model ?? null,
    suggested: codes.shown(),
    accepted: codes.decided("accepted"),
    rejected: codes.decided("rejected"),
    reviewer: reviewer.value,
    finished,
  };
  for (;;) {
    try {
      const { version, saved_at } = await json("reviews", { ...review, base_version: own.version });
      own.version = version;
      if (own === inHand) savedChanges = changesNow;
      worklist.update(own.id, { version, saved_at, finished, reviewer: review.reviewer });
      return true;
    } catch (error) {
      if (error.status !== 409) throw error;
    }
    const theirs = await savedReview(own.id);
    byId("conflict-words").textContent =
      `${theirs.reviewer} accepted ${theirs.accepted.join(", ") || "no code"}. If you save yours, theirs stays in the history.`;
    const choice = await ask(byId("conflict-dialog"));
    if (choice === "theirs") await open(own.id);
    if (choice !== "mine") return false;
    own.version = theirs.version;
  }
}

const save = reporting(async (finished) => {
  if (isSaving || !note.value.trim()) return;
  if (model.reviews && !reviewer.value.trim()) return reviewer.focus(), say("Give your name as the reviewer first.", true);
  const isEmpty = finished && model.reviews && !codes.decided("accepted").length;
  if (isEmpty && !confirm("No code is accepted. Finish this note as having none?")) return;
  const own = inHand;
  isSaving = true;
  try {
    if (codes.isStale()) await suggest();
    if (own !== inHand) return;
    if (!model.reviews && own.id) worklist.update(own.id, { finished });
    if (model.reviews && !(await store(finished))) return;
  } finally {
    isSaving = false;
  }
  if (model.reviews && finished) await worklist.addSaved(); // others may have finished notes of this list
  if (own !== inHand) return worklist.render();
  name(own.id, note.readOnly || (finished && model.reviews));
  const next = finished && worklist.notes.get(own.id)?.text !== undefined && !isUnsaved() && worklist.next();
  if (next) await open(next.id);
  say(!model.reviews ? "This server stores no reviews." : `${finished ? "Finished" : "Saved"} ${own.id}.`);
});

const loadFile = reporting(async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  const errors = await worklist.load(file).finally(() => (target.value = ""));
  if (worklist.next() && !note.value) await open(worklist.next().id);
  say(errors.length ? `Rows that could not be read: ${errors.length}. ${errors.slice(0, 3).join(" ")}` : "", errors.length > 0);
});

const download = reporting(async () => {
  const href = URL.createObjectURL(await (await call("export")).blob());
  element("a", { href, download: "reviews.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.altKey) return;
  const decide = (decision) => () => {
    if (codes.chosen) codes.decide(codes.chosen, decision);
    codes.move(codes.chosen ? 1 : 0);
  };
  const isTyping = event.target.matches("input, textarea:not([readonly])");
  const withControl = { s: model.reviews && (() => save(false)), enter: () => save(true) };
  const plain = {
    arrowdown: () => codes.move(1),
    arrowup: () => codes.move(-1),
    a: decide("accepted"),
    r: decide("rejected"),
    n: () => note.focus(),
    "/": () => byId("search").focus(),
  };
  for (let number = 1; number <= 9; number++) plain[number] = () => codes.refine(number);
  const leave = { escape: () => (event.target.blur(), codes.move(0)) };
  const action = (event.ctrlKey || event.metaKey ? withControl : isTyping ? leave : { ...plain, ...leave })[event.key.toLowerCase()];
  if (action) event.preventDefault(), action();
}

document.body.classList.toggle("stores", model.reviews);
const systems = model.code_systems.map(({ name, release }) => `${name} ${release}`.trim()).join(", ");
byId("model").textContent = `${systems} · model ${model.id}${model.calibrated ? "" : " · scores are not calibrated"}`;
reviewer.value = localStorage.getItem("reviewer") ?? "";
reviewer.oninput = () => localStorage.setItem("reviewer", reviewer.value);
note.oninput = () => (changes++, codes.mark(), suggest(250));
patient.oninput = () => changes++;
confidence.disabled = !model.calibrated;
confidence.oninput = () => ((byId("confidence-words").value = +confidence.value ? `${confidence.value}%` : "auto"), suggest(100));
byId("new").onclick = () => mayLeave() && open(null);
byId("edit").onclick = () => (name(inHand.id, false), note.focus());
byId("load").onclick = () => byId("file").click();
byId("file").onchange = loadFile;
byId("save").onclick = () => save(false);
byId("finish").onclick = () => save(true);
byId("export").onclick = download;
document.addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
setUpSearch((code) => codes.add(code));

worklist.render();
if (model.reviews) await reporting(() => worklist.addSaved())();
if (location.hash) await reporting(() => open(decodeURIComponent(location.hash.slice(1))))();
else if (note.value) note.oninput(); // typed before the page was ready

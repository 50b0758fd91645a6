// The dialog that loads a file as a worklist: its columns, its encoding, and which of its notes need a review.

import { json, latestOnly, query } from "./api.js";
import { ask, byId, fill, option } from "./dom.js";
import { session } from "./session.js";

const START = 2 ** 20; // bytes of a text file in which to find its columns
const READ_WHOLE = /\.(xlsx|xlsm|parquet|xpt)$/i;
const NO_COLUMN = { text: "Choose a column", id: "None: use the line number", patient: "None" };

const [dialog, form, encoding, start] = ["load-dialog", "load-form", "encoding", "load-start"].map(byId);

function report(words, isProblem = true) {
  Object.assign(byId("load-words"), { textContent: words, className: isProblem ? "problem" : "quiet" });
}

const offerColumns = latestOnly(
  async (signal, file) => {
    report("Reading its columns…", false);
    start.disabled = byId("columns").hidden = true;
    const route = query("worklists/columns", { name: file.name, encoding: encoding.value || null });
    return json(route, READ_WHOLE.test(file.name) ? file : file.slice(0, START), { signal }).catch((failure) => ({ failure }));
  },
  ({ columns = [], usual = {}, failure }) => {
    for (const [use, none] of Object.entries(NO_COLUMN)) {
      const select = byId(`${use}-column`);
      fill(select, option("", none), ...columns.map((name) => option(name)));
      select.value = usual[use] ?? "";
    }
    byId("columns").hidden = byId("columns").disabled = !columns.length;
    start.disabled = Boolean(failure) && !failure.isPassing;
    report(failure?.message ?? "");
    if (!failure) (columns.length && !usual.text ? byId("text-column") : start).focus();
  },
);

function optionsFor(file) {
  const chosen = (use) => (byId("columns").hidden ? null : byId(`${use}-column`).value);
  return {
    name: file.name,
    encoding: encoding.value || null,
    text_column: chosen("text"),
    id_column: chosen("id"),
    patient_column: chosen("patient"),
    repeats: byId("repeats").checked ? "once" : "each",
    audit_share: byId("leave-out").checked ? byId("audit-share").value / 100 : null,
    reviewer: session.name,
  };
}

/** Resolves with the stored worklist, or with null if the person gave up. */
export async function loadFile(file) {
  const cancelled = new AbortController();
  let worklist = null;
  form.reset();
  byId("load-name").textContent = `Load ${file.name}`;
  byId("repeats").checked = session.model.phrases;
  byId("auto-options").hidden = !(session.model.certified && session.isLead);
  encoding.onchange = () => offerColumns(file);
  byId("load-cancel").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    start.disabled = true;
    report("Loading…", false);
    try {
      worklist = await json(query("worklists", optionsFor(file)), file, { signal: cancelled.signal });
      dialog.close();
    } catch (error) {
      if (cancelled.signal.aborted) return;
      report(error.isPassing ? `${error.message} Load it again: a file is never listed twice, or in part.` : error.message);
      start.disabled = false;
    }
  };
  const closed = ask(dialog);
  offerColumns(file);
  await closed;
  cancelled.abort();
  return worklist;
}

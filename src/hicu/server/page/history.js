// A lead's view of one note: who decided what, and who has it now.

import { json, query } from "./api.js";
import { ask, byId, element, fill, option, when } from "./dom.js";

function describeVersion({ saved_at, reviewer, signed_in, finished, accepted, rejected, copy_of, text_changed }) {
  const notes = [finished ? "Finished" : "Draft", copy_of && `as a repeat of ${copy_of}`, text_changed && "text edited"];
  const who = signed_in ? reviewer : `${reviewer} (name typed)`;
  return [when(saved_at), who, notes.filter(Boolean).join(", "), accepted.join(", "), rejected.join(", ")];
}

function describeAssignment({ assigned_at, assigned_by, holder }) {
  return [when(assigned_at), assigned_by, holder ? `Assigned to ${holder}` : "Given back", "", ""];
}

/** Resolves with whom to assign the note to: a name, null for whoever comes next, or undefined for no change. */
export async function showHistory(review) {
  const [{ versions, assignments }, users] = await Promise.all([json(query("history", { note_id: review.id })), json("users")]);
  const events = [...versions.map((row) => [row.version, describeVersion(row)]), ...assignments.map((row) => [row.version, describeAssignment(row)])];
  events.sort(([first], [second]) => first - second); // stable, so an assignment follows the version that it was made at
  const rows = events.map(([, cells]) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  fill(byId("history-rows"), ...rows, !rows.length && element("tr", {}, element("td", { colSpan: 5 }, "Nothing has been saved yet.")));
  fill(byId("people"), ...users.filter((user) => !user.revoked_at).map((user) => option(user.name)));
  byId("history-name").textContent = `History of ${review.id}`;
  byId("assignee").value = "";
  byId("assigning").hidden = byId("assign").hidden = review.stored.isFinished;
  const answer = await ask(byId("history-dialog"));
  return answer === "assign" && !review.stored.isFinished ? byId("assignee").value.trim() || null : undefined;
}

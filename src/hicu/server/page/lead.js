// The lead's page: progress and exports, plots of the finished work, and the synonym list.

import { call, download, json, latestOnly, query } from "./api.js";
import { action, byId, choose, counted, element, fill, ignoreDoubleClicks, option, say, when } from "./dom.js";
import { barPlot, dayPlot } from "./plots.js";
import { session, signOut, startSession } from "./session.js";

const cell = (...children) => element("td", {}, ...children);
const figure = (number) => element("td", { className: "figure" }, number.toLocaleString("en"));
const button = (words, ariaLabel, act) => element("button", { ariaLabel, onclick: action(act) }, words);
const stem = (name) => name.replace(/\.[^.]*$/, "");

function fillTable(id, rows, whenEmpty) {
  const colSpan = byId(id).closest("table").querySelectorAll("th").length;
  fill(byId(id), ...rows, !rows.length && element("tr", {}, element("td", { colSpan, className: "quiet" }, whenEmpty)));
}

async function showWorklists() {
  const lists = await json("worklists");
  const scope = byId("scope");
  const chosen = scope.value;
  fill(scope, option("", "All reviews"), ...lists.map(({ id, name }) => option(id, name)));
  scope.value = lists.some(({ id }) => id === chosen) ? chosen : "";
  fillTable("list-rows", lists.map(worklistRow), "No file has been loaded.");
}

function worklistRow({ id, name, created_at, created_by, notes, finished, drafts, auto }) {
  const exporting = (withAuto) => () => download(query("export", { worklist: id, auto: withAuto }), `${stem(name)}.jsonl`);
  return element(
    "tr",
    {},
    cell(element("a", { href: `./?list=${id}` }, name), element("div", { className: "quiet" }, [when(created_at), created_by].filter(Boolean).join(", "))),
    ...[notes, finished, drafts, auto].map(figure),
    element(
      "td",
      { className: "actions" },
      button("Export", `Export ${name}`, exporting(false)),
      auto > 0 && button("Export with unreviewed", `Export with unreviewed notes: ${name}`, exporting(true)),
      button("Remove", `Remove ${name}`, () => remove(id, name)),
    ),
  );
}

async function remove(id, name) {
  const details = ["Its reviews stay. The texts of its other notes are erased."];
  if ((await choose(`Remove ${name}?`, details, { "": "Keep it", remove: "Remove" })) !== "remove") return;
  await call(`worklists/${id}`, undefined, { method: "DELETE" });
  await showWorklists();
  await showPlots();
}

const showPlots = latestOnly(
  (signal) => json(query("statistics", { worklist: byId("scope").value || null, utc_offset: -new Date().getTimezoneOffset() }), undefined, { signal }),
  ({ finished, repeats, acceptance, added, rejected }) => {
    const total = (rows, field) => rows.reduce((sum, row) => sum + row[field], 0);
    const everyone = { reviewer: "Everyone", suggested: total(acceptance, "suggested"), accepted: total(acceptance, "accepted") };
    const shares = (acceptance.length > 1 ? [everyone, ...acceptance] : acceptance)
      .filter(({ suggested }) => suggested)
      .map(({ reviewer, suggested, accepted }) => ({
        label: reviewer,
        size: accepted / suggested,
        words: `${Math.round((100 * accepted) / suggested)}% of ${suggested.toLocaleString("en")}`,
      }));
    const codeBars = (rows) => rows.map(({ code, title, notes }) => ({ label: `${code} ${title}`, size: notes / rows[0].notes, words: counted(notes, "note") }));
    byId("total").textContent = `${counted(total(finished, "notes"), "note")} finished${repeats ? `, and ${counted(repeats, "repeat")} with them` : ""}`;
    fill(byId("by-day"), dayPlot(finished));
    fill(byId("acceptance"), barPlot(shares));
    fill(byId("added"), barPlot(codeBars(added)));
    fill(byId("rejected"), barPlot(codeBars(rejected)));
  },
);

async function showPhrases() {
  const { waiting, approved } = await json("phrases");
  const coding = ({ codes, titles }) => cell(...codes.map((code, place) => element("div", {}, element("b", {}, code), ` ${titles[place]}`)));
  const listing = (text, codes) => async () => {
    await call("synonyms", { text, codes, reviewer: session.name });
    await showPhrases();
    say(codes.length ? "The phrase is in the list, from now on." : "The phrase is out of the list.");
  };
  const row = (phrase, facts, act) => element("tr", {}, cell(phrase.text), coding(phrase), cell(facts), element("td", { className: "actions" }, act));
  const waitingRow = (phrase) =>
    row(phrase, `${counted(phrase.notes, "note")}: ${phrase.reviewers.join(", ")}`, button("Approve", `Approve ${phrase.text}`, listing(phrase.text, phrase.codes)));
  const approvedRow = (phrase) =>
    row(phrase, `${phrase.approved_by}, ${when(phrase.approved_at)}`, button("Remove", `Remove ${phrase.text}`, listing(phrase.text, [])));
  fillTable("waiting-rows", waiting.map(waitingRow), "No finished phrase is waiting.");
  fillTable("approved-rows", approved.map(approvedRow), "No phrase has been approved.");
}

ignoreDoubleClicks();
await startSession();
byId("sign-out").onclick = signOut;
byId("export").onclick = action(() => download("export", "reviews.jsonl"));
byId("export-synonyms").onclick = action(() => download("synonyms", "synonyms.csv"));
byId("scope").onchange = action(() => showPlots());
if (session.isLead) await action(() => Promise.all([showWorklists(), showPlots(), showPhrases()]))();
else say("This page is for leads.", true);
document.body.dataset.ready = "";

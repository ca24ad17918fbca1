// The form in which a member proposes a correction of the record that they see.

import { post } from "./api.js";
import { action, checkbox, labelled, ticked, writing } from "./controls.js";
import { el, text } from "./dom.js";
import { recordName } from "./parts.js";
import { href } from "./route.js";
import { forgetTyped } from "./typed.js";

const CURABLE = ["csv", "tsv", "jsonl"];

/** @param {string | null} value */
function looksLikeJson(value) {
  try {
    return typeof JSON.parse(value ?? "") !== "string";
  } catch {
    return false;
  }
}

/** Keeps each number as it is spelled. @param {string} typed */
function asJson(typed) {
  /** @type {any} */
  const json = JSON;
  const keep = (/** @type {[string, unknown, {source: string}]} */ ...[, value, context]) =>
    typeof value === "number" ? json.rawJSON(context.source) : value;
  return json.parse(typed, keep);
}

/** @param {string} place @param {FileInfo} file @param {[string, string | null]} pair */
function fieldEditor(place, file, [field, value]) {
  const box = writing(`${place}field ${field}`, value ?? "");
  // A text area has its own line ends, so only an edit counts as a change.
  const untouched = el("textarea");
  untouched.value = value ?? "";
  const isJson = file.format === "jsonl" && looksLikeJson(value) && checkbox(true);
  return {
    shown: [labelled(text(field), box), isJson && ticked("This is JSON, not text", isJson)],
    change: () =>
      box.value === untouched.value
        ? []
        : [{ field, value: isJson && isJson.checked ? asJson(box.value) : box.value }],
  };
}

/** The source records behind it that have a key. @param {Lineage} record @returns {Lineage[]} */
const sourcesOf = (record) =>
  (record.from ?? []).flatMap(({ source, records }) =>
    source ? records.filter(({ key }) => key.length) : records.flatMap(sourcesOf),
  );

/** @param {Lineage} record @param {FileInfo | undefined} file */
export function proposalForm(record, file) {
  if (!file || !CURABLE.includes(file.format) || !record.key.length || !record.values) return null;
  const [faults, target] = [el("div"), { file: record.file, key: record.key }];
  const place = `propose ${JSON.stringify(target)} `;
  const editable = [...record.values].filter(([field]) => !file.key.includes(field));
  const editors = editable.map((pair) => fieldEditor(place, file, pair));
  const sources = sourcesOf(record).map((source) => ({ source, box: checkbox(true) }));
  const reason = writing(`${place}reason`);
  /** @param {object[]} actions */
  const send = async (actions) => {
    const cited = sources.filter(({ box }) => box.checked);
    const evidence = cited.map(({ source: { file, key } }) => ({ file, key }));
    /** @type {Proposal} */
    const { id } = await post("curation/propose", { reason: reason.value, actions, evidence });
    forgetTyped(place);
    location.hash = href("review", { proposal: id });
  };
  const edits = async () =>
    send(editors.flatMap(({ change }) => change()).map((it) => ({ set: { ...target, ...it } })));
  return el(
    "details",
    { class: "card pager" },
    el("summary", {}, "Propose a correction"),
    el(
      "div",
      { class: "stack pager" },
      editors.map(({ shown }) => shown),
      sources.map(({ source, box }) =>
        ticked(["Cite ", recordName(source), " of ", text(source.file)], box),
      ),
      labelled("Reason", reason),
      el(
        "div",
        { class: "row" },
        action("Propose these values", edits, faults, "primary"),
        action("Propose to leave it out", () => send([{ retire: target }]), faults),
      ),
      faults,
    ),
  );
}

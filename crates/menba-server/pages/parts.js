// What several pages show.

import { ApiError } from "./api.js";
import { counted, el, number, text } from "./dom.js";
import { offsetOf, recordHref, withParams } from "./route.js";

/** @param {Child} label */
export const badge = (label, tone = "") => el("span", { class: `badge ${tone}` }, label);

/** @type {Record<string, string>} */
const TONES = {
  open: "warn",
  accepted: "good",
  applied: "good",
  approved: "good",
  rejected: "bad",
  conflict: "bad",
};

/** @param {string} status Of a proposal, or an act on one. */
export const statusBadge = (status) => badge(status, TONES[status]);

/** @param {string} tone @param {Child[]} children */
export const notice = (tone, ...children) => el("p", { class: `notice ${tone}` }, children);

/** @param {Child[]} children */
export const muted = (...children) => el("span", { class: "muted" }, children);

/** @param {Scope} scope */
export function scopeName({ kind, release, candidate }) {
  return release ?? (candidate ? `candidate ${candidate.slice(0, 8)}` : kind);
}

/** A page's title, under the scope that it answers for. @param {Scope} scope @param {Child[]} title */
export function heading(scope, ...title) {
  const view = scope.kind === "bundle" ? "public view" : "audit view";
  return [
    el("p", { class: "eyebrow" }, text(scope.project), " · ", text(scopeName(scope)), ` · ${view}`),
    el("h1", {}, title),
    scope.retracted &&
      notice("warn", el("b", {}, `This release was retracted on ${scope.retracted.slice(0, 10)}.`)),
    (scope.withdrawals ?? []).map(({ file, count, cause }) =>
      notice(
        "warn",
        el("b", {}, "A later withdrawal touches this. "),
        text(file),
        ": ",
        prose(cause),
        count ? ` (${counted(count, "record")})` : "",
      ),
    ),
  ];
}

/** A message of menba's, with what it quotes set as code. @param {string} message */
export const prose = (message) =>
  message.split("`").map((part, at) => (at % 2 ? el("code", {}, text(part)) : part));

/** @param {unknown} error */
export function problem(error) {
  const hint = error instanceof ApiError && error.hint;
  const message = error instanceof Error ? error.message : String(error);
  return el(
    "p",
    { class: "notice bad", role: "alert" },
    el("b", {}, prose(message)),
    hint && [el("br"), prose(hint)],
  );
}

/** @param {[string, Child][]} figures */
export function stats(figures) {
  return el(
    "dl",
    { class: "stats" },
    figures.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
  );
}

/** Leaves out each field that has no value. @param {[Child, Child][]} pairs */
export function fields(pairs) {
  const filled = pairs.filter(([, value]) => value);
  return el(
    "dl",
    { class: "fields" },
    filled.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

/** @param {Child[]} header @param {Child[][]} rows */
export function table(header, rows) {
  return el(
    "div",
    { class: "card flush scroll", tabindex: 0 },
    el(
      "table",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          header.map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map((cells) =>
          el(
            "tr",
            {},
            cells.map((cell) => el("td", {}, cell)),
          ),
        ),
      ),
    ),
  );
}

/** @param {{row: number, key: string[]}} record */
export function recordName({ row, key }) {
  return key.length ? key.map((value, at) => [at > 0 && ", ", text(value)]) : `row ${row}`;
}

/** @param {Query} scope @param {Place} record */
export const recordLink = (scope, record) =>
  el("a", { href: recordHref(scope, record) }, recordName(record));

/** A long value shows its start, and opens. @param {string | null | undefined} value */
export function longText(value, longest = 120) {
  if (!value || value.length <= longest) return el("span", { class: "value" }, text(value));
  const start = el("summary", {}, text(`${value.slice(0, longest).toWellFormed()}…`));
  return el("details", { class: "value" }, start, text(value));
}

/** @param {Route} route @param {number} count @param {number} size */
export function pager(route, count, size) {
  const offset = offsetOf(route);
  if (count <= size && offset === 0) return null;
  const range = `${number(Math.min(offset + 1, count))} to ${number(Math.min(offset + size, count))} of ${number(count)}`;
  return el(
    "nav",
    { class: "row pager", "aria-label": "Pages" },
    offset > 0 &&
      el(
        "a",
        { class: "button", href: withParams(route, { offset: Math.max(0, offset - size) }) },
        "Previous",
      ),
    offset + size < count &&
      el("a", { class: "button", href: withParams(route, { offset: offset + size }) }, "Next"),
    muted(range),
  );
}

/** A form that stays on the page. @param {() => void} submit @param {Child[]} children */
export function form(submit, ...children) {
  const element = el("form", { class: "row" }, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/**
 * A record's fields. Past the first few, all but the copied ones are folded away.
 * @param {Pick<RecordInfo, "values" | "withdrawn">} record @param {Set<string>} copied @param {number} unfolded
 */
export function values(record, copied, unfolded) {
  if (record.withdrawn) return badge("withdrawn", "warn");
  if (!record.values) return muted("This view does not hold its values.");
  const filled = [...record.values].filter(([, value]) => value);
  const isShort = filled.length <= unfolded + 1;
  const shown = filled.filter(([field], at) => isShort || at < unfolded || copied.has(field));
  const folded = filled.filter((pair) => !shown.includes(pair));
  const list = (/** @type {typeof filled} */ pairs) =>
    el(
      "dl",
      { class: "fields" },
      pairs.map(([field, value]) => [
        el("dt", {}, text(field)),
        el(
          "dd",
          { class: copied.has(field) && "copied" },
          longText(value, 1000),
          copied.has(field) && " ✓",
        ),
      ]),
    );
  const rest = el("summary", {}, counted(folded.length, "more field"));
  return [list(shown), folded.length > 0 && el("details", {}, rest, list(folded))];
}

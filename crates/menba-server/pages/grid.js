// Records as a table that can be sorted and filtered by column.

import { searchBox } from "./controls.js";
import { el, text } from "./dom.js";
import { badge, longText, muted, table } from "./parts.js";
import { recordHref, withParams } from "./route.js";
import { exclusion } from "./wording.js";

/** @param {Route} route @param {string} column */
function sorter(route, column) {
  const isSorted = route.params.get("sort") === column;
  const isDescending = isSorted && route.params.has("descending");
  const next = { sort: column, descending: isSorted && !isDescending ? "true" : null };
  return el(
    "a",
    { href: withParams(route, next), title: "Sort by this column" },
    text(column),
    isSorted && (isDescending ? " ↓" : " ↑"),
  );
}

/** @param {Route} route @param {string[]} columns */
function filters(route, columns) {
  const [named, texts] = [route.params.getAll("column"), route.params.getAll("contains")];
  const boxes = columns.map((column) => {
    const box = searchBox(`Filter ${column}`, texts[named.indexOf(column)]);
    box.placeholder = "Filter";
    box.addEventListener("keydown", ({ key, isComposing }) => {
      if (key !== "Enter" || isComposing) return;
      const column = columns.filter((_, at) => boxes[at]?.value);
      const contains = boxes.map(({ value }) => value).filter(Boolean);
      location.hash = withParams(route, { column, contains });
    });
    return box;
  });
  return boxes;
}

/** @param {RecordInfo} record @param {string[]} columns @param {Query} scope */
function cells(record, columns, scope) {
  const link = (/** @type {Child} */ label) => el("a", { href: recordHref(scope, record) }, label);
  const row = String(record.row);
  const values = columns.map((column, at) => {
    const key = record.key[at];
    if (record.withdrawn) return at === 0 && badge("withdrawn", "warn");
    if (key !== undefined) return link(text(key));
    return record.values ? longText(record.values.get(column)) : at === 0 && muted("not public");
  });
  return [record.key.length ? muted(row) : link(row), ...values];
}

/** @param {Listing} listing @param {Route} route */
export function grid({ records, key_fields, exclusions }, route) {
  const { scope, params } = route;
  const named = records.flatMap(({ values }) => [...(values?.keys() ?? [])]);
  const columns = [...new Set([...key_fields, ...named, ...params.getAll("column")])];
  const why = (/** @type {RecordInfo} */ record) => {
    const drops = exclusions?.find(({ row }) => row === record.row)?.excluded ?? [];
    const each = drops.map((drop) => el("div", { class: "why" }, exclusion(scope, record, drop)));
    return drops.length ? each : muted("This view shows no reason.");
  };
  /** Beside the row's number, where a wide file cannot push it out of sight. */
  const withReason = (/** @type {Child[]} */ [row, ...rest], /** @type {Child} */ reason) =>
    exclusions ? [row, reason, ...rest] : [row, ...rest];
  const rows = records.map((record) => withReason(cells(record, columns, scope), why(record)));
  const boxes = filters(route, columns);
  const header = columns.map((column, at) => [sorter(route, column), boxes[at]]);
  return table(withReason(["row", ...header], "Why it is left out"), rows);
}

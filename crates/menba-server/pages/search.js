import { get } from "./api.js";
import { searchForm } from "./controls.js";
import { counted, el, text } from "./dom.js";
import { fields, heading, longText, muted, pager, recordLink, table } from "./parts.js";
import { href, offsetOf } from "./route.js";

const PAGE = 25;

/** @param {Route} route */
export async function searchPage(route) {
  const { scope } = route;
  const q = route.params.get("q");
  const box = searchForm(route, "A word, or part of a value");
  if (!q) {
    /** @type {Summary} */
    const summary = await get("summary", { ...scope, limit: 1 });
    return [heading(summary.scope, "Search"), box, muted("Letter case and accents do not matter.")];
  }
  /** @type {Search} */
  const found = await get("search", { ...scope, q, limit: PAGE, offset: offsetOf(route) });
  const files = found.files.map(({ file, count }) =>
    el("a", { href: href("records", { ...scope, file, q }) }, `${count} in `, text(file)),
  );
  const rows = found.records.map((record) => [
    recordLink(scope, record),
    el("code", {}, text(record.file)),
    fields(record.fields.map((field) => [text(field), longText(record.values?.get(field))])),
  ]);
  return [
    heading(found.scope, "Search"),
    box,
    el("p", { class: "row", role: "status" }, el("b", {}, counted(found.count, "record")), files),
    rows.length > 0 && table(["Record", "File", "Where it stands"], rows),
    pager(route, found.count, PAGE),
  ];
}

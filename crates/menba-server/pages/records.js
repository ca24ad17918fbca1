import { get, request } from "./api.js";
import { action, searchBox, searchForm, switcher } from "./controls.js";
import { counted, el, number, save, text, words } from "./dom.js";
import { grid } from "./grid.js";
import { badge, form, heading, muted, pager } from "./parts.js";
import { href, offsetOf, withParams } from "./route.js";

const PAGE = 50;
const PASSED_ON = "step band cited_by row key q column contains sort descending".split(" ");

/** @param {Route} route @param {Listing} listing */
function keyForm(route, { key_fields }) {
  const key = route.params.getAll("key");
  const boxes = key_fields.map((field, at) => searchBox(`Exact ${field}`, key[at]));
  const find = () => {
    const values = boxes.map(({ value }) => value);
    location.hash = withParams(route, { key: values.some(Boolean) ? values : null });
  };
  return boxes.length > 0 && form(find, boxes, el("button", {}, "Find this key"));
}

/** @param {URLSearchParams} params */
function choice(params) {
  const [band, citer] = [params.get("band"), params.get("cited_by")];
  const tone = band === "kept" ? "good" : band === "unaccounted" ? "bad" : "warn";
  return [
    band && badge([`${words(band)} in `, text(params.get("step"))], tone),
    citer && badge(["cited by ", text(citer), ` row ${params.get("row")}`], "good"),
  ];
}

/** @param {Route} route */
export async function recordsPage(route) {
  const { scope, params, page } = route;
  const isLeftOut = page === "left-out";
  /** @type {Summary} */
  const summary = await get("summary", { ...scope, limit: 1 });
  const offered = summary.files.filter((file) => !isLeftOut || !file.final);
  const file = params.get("file") ?? (offered.find((file) => file.final) ?? offered[0])?.name;
  const title = heading(summary.scope, isLeftOut ? "Left out, and why" : "Records");
  if (!file) return [title, el("p", { class: "card muted" }, "This view shows no such file.")];
  const query = {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, params.getAll(name)])),
    ...(isLeftOut && { left_out: "true" }),
    ...scope,
    file,
    limit: PAGE,
    offset: offsetOf(route),
  };
  /** @type {Listing} */
  const listing = await get("records", query);

  const names = [...new Set(offered.map(({ name }) => name))];
  const faults = el("div");
  const download = async () =>
    save(await (await request("GET", "records.csv", query)).blob(), "records.csv");
  const about = summary.files.find(({ name }) => name === file);
  const isPartial = about && about.held < about.records;
  return [
    title,
    switcher(
      "Files",
      names.map((name) => [text(name), href(page, { ...scope, file: name }), name === file]),
    ),
    el("div", { class: "row" }, searchForm(route, "Any value"), keyForm(route, listing)),
    el(
      "div",
      { class: "row" },
      choice(params),
      muted(counted(listing.count, "record"), isLeftOut && " in no final output"),
      action("Download this page as CSV", download, faults, "end"),
    ),
    faults,
    isPartial &&
      el(
        "p",
        { class: "muted" },
        `The bundle holds ${number(about.held)} of this file's ${number(about.records)} records. Search, filters and sorting pass over those whose values are not public.`,
      ),
    grid(listing, route),
    listing.count === 0 && el("p", { class: "muted pager" }, "No record fits."),
    pager(route, listing.count, PAGE),
  ];
}

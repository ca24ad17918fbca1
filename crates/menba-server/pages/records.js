import { get, request } from "./api.js";
import { counted, el, number, save, text, words } from "./dom.js";
import { action, badge, form, heading, muted, pager, table } from "./parts.js";
import { href, offsetOf, recordHref } from "./route.js";

const PAGE = 50;
const MOST_COLUMNS = 30;

/** @param {Listing} listing @param {Query} scope */
function grid({ records, key_fields }, scope) {
  const named = records.flatMap(({ values }) => Object.keys(values ?? {}));
  const columns = [...new Set([...key_fields, ...named])].slice(0, MOST_COLUMNS);
  const rows = records.map((record) => {
    const values = new Map(Object.entries(record.values ?? {}));
    const link = (/** @type {Child} */ label) =>
      el("a", { href: recordHref(scope, record) }, label);
    const cells = columns.map((column, at) => {
      if (record.withdrawn) return at === 0 && badge("withdrawn", "warn");
      const key = record.key[at];
      return el(
        "span",
        { class: "value" },
        key === undefined ? text(values.get(column), 120) : link(text(key, 120)),
      );
    });
    return [record.key.length ? muted(String(record.row)) : link(String(record.row)), ...cells];
  });
  return table(["row", ...columns.map((column) => text(column))], rows);
}

/** @param {Route} route */
export async function recordsPage(route) {
  const { scope, params } = route;
  /** @type {Summary} */
  const summary = await get("summary", { ...scope, limit: 1 });
  const file =
    params.get("file") ?? (summary.files.find((file) => file.final) ?? summary.files[0])?.name;
  const [step, band, key] = [params.get("step"), params.get("band"), params.getAll("key")];
  const query = { ...scope, file, step, band, key, limit: PAGE, offset: offsetOf(route) };
  /** @type {Listing} */
  const listing = await get("records", query);

  const names = [...new Set(summary.files.map(({ name }) => name))];
  const files = names.map((name) =>
    el(
      "a",
      {
        class: name === file ? "button primary mono" : "button mono",
        href: href("records", { ...scope, file: name }),
        "aria-current": name === file && "true",
      },
      text(name),
    ),
  );
  const inputs = listing.key_fields.map((field, at) =>
    el("input", {
      type: "search",
      dir: "auto",
      placeholder: field,
      "aria-label": field,
      value: key[at],
    }),
  );
  const search = () => {
    const values = inputs.map(({ value }) => value);
    location.hash = href("records", {
      ...scope,
      file,
      step,
      band,
      key: values.some(Boolean) ? values : null,
    });
  };
  const faults = el("div");
  const download = async () =>
    save(await (await request("GET", "records.csv", query)).blob(), "records.csv");
  const about = summary.files.find(({ name }) => name === file);
  return [
    heading(listing.scope, "Records"),
    el("nav", { class: "row", "aria-label": "Files" }, files),
    form(
      search,
      inputs.length > 0 && [inputs, el("button", {}, "Find this key")],
      band &&
        badge(
          [`${words(band)} in `, text(step)],
          band === "kept" ? "good" : band === "unaccounted" ? "bad" : "warn",
        ),
      muted(counted(listing.count, "record")),
      action("Download this page as CSV", download, faults, "end"),
    ),
    faults,
    about &&
      about.held < about.records &&
      el(
        "p",
        { class: "muted" },
        `The public view holds ${number(about.held)} of this file's ${number(about.records)} records: those that reach the release. Others show only their row.`,
      ),
    listing.records.length
      ? grid(listing, scope)
      : el(
          "p",
          { class: "card muted" },
          key.length ? "No record here has exactly this key." : "No records.",
        ),
    pager(route, listing.count, PAGE),
  ];
}

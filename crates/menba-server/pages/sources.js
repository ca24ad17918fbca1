import { address as apiAddress, get } from "./api.js";
import { counted, el, text } from "./dom.js";
import { badge, fields, heading, muted, notice } from "./parts.js";
import { href } from "./route.js";

/** @type {Record<string, string>} */
const CLASSES = {
  bundled: "The bundle holds each cited record.",
  referenced: "The bundle names each cited record by its place, without its values.",
  restricted: "The bundle gives only the credit. An auditor can check the rest.",
};

/** A link only if it leads to the web. @param {string} url */
const address = (url) =>
  /^https?:\/\//i.test(url) ? el("a", { href: url, rel: "noreferrer" }, text(url)) : text(url);

/** Plain links, so that the browser streams each to disk. @param {Summary} summary */
function downloads({ scope: { release, retracted, withdrawals = [] }, files }) {
  if (!release) return null;
  if (retracted) return notice("warn", "A retracted release has no downloads.");
  const link = (
    /** @type {string} */ route,
    /** @type {Query} */ query,
    /** @type {Child} */ label,
  ) =>
    el("li", {}, el("a", { href: apiAddress(route, { release, ...query }), download: "" }, label));
  const clean = files.filter(({ name }) => withdrawals.every(({ file }) => file !== name));
  const paths = new Set(clean.flatMap(({ paths }) => paths ?? []));
  return [
    el("h2", {}, "Downloads"),
    withdrawals.length > 0 && notice("warn", "What holds a withdrawn record is not handed out."),
    el(
      "ul",
      {},
      withdrawals.length === 0 && link("bundle.tar", {}, "The whole bundle, to verify offline"),
      [...paths].map((path) => link("file", { path }, text(path))),
    ),
  ];
}

/** @param {Route} route */
export async function sourcesPage({ scope }) {
  /** @type {Summary} */
  const summary = await get("summary", { ...scope, limit: 1 });
  const file = (/** @type {string} */ name) => {
    const records = summary.files.find((file) => file.name === name)?.records ?? 0;
    return el(
      "div",
      {},
      el("a", { class: "mono", href: href("records", { ...scope, file: name }) }, text(name)),
      muted(` ${counted(records, "record")}`),
    );
  };
  const cards = summary.sources.map((source) =>
    el(
      "section",
      { class: "card" },
      el(
        "div",
        { class: "row" },
        el("h3", {}, source.name ? text(source.name) : "Not disclosed"),
        badge(source.class, source.class === "restricted" ? "warn" : "good"),
      ),
      fields([
        [
          "Licence",
          source.license
            ? el("b", {}, text(source.license))
            : source.name && !source.license_fields && badge("not declared", "warn"),
        ],
        [
          "Each record's licence is in",
          source.license_fields && text(source.license_fields.join(", ")),
        ],
        ["Credit", source.attribution && text(source.attribution)],
        ["Version", source.version && text(source.version)],
        ["Imports", source.import && text(source.import)],
        ["Address", source.url && address(source.url)],
        ["Files", source.files.length > 0 && source.files.map(file)],
        ["Evidence", CLASSES[source.class]],
      ]),
    ),
  );
  return [
    heading(summary.scope, "Sources and downloads"),
    summary.name &&
      el(
        "div",
        { class: "card" },
        fields([
          [
            "Released under",
            summary.license ? el("b", {}, text(summary.license)) : badge("not declared", "bad"),
          ],
          ["Outputs", summary.files.filter(({ final }) => final).map(({ name }) => file(name))],
        ]),
      ),
    downloads(summary),
    el("h2", {}, counted(cards.length, "source")),
    el("div", { class: "cards" }, cards),
  ];
}

import { get, keepToken } from "./api.js";
import { counted, el, moment, text } from "./dom.js";
import { badge, form, muted, pager, prose } from "./parts.js";
import { href, offsetOf, refresh } from "./route.js";

const PAGE = 24;

/** @param {string} to @param {Child} title @param {Child} state @param {Child} about */
function entry(to, title, state, about) {
  return el(
    "a",
    { class: "card", href: to },
    el("div", { class: "row" }, el("h3", {}, title), el("span", { class: "end" }, state)),
    muted(about),
  );
}

/** @param {Catalog["candidates"][number]} candidate */
function standing({ state, blocking, published_as }) {
  const verdict = blocking ? `blocked by ${counted(blocking, "item")}` : "publishable";
  if (state === "published") return badge(["became ", text(published_as.join(", "))], "good");
  if (state === "superseded") return badge(`superseded; was ${verdict}`);
  return badge(`current: ${verdict}`, blocking ? "bad" : "good");
}

/** @param {Route} route */
export async function homePage(route) {
  /** @type {Catalog} */
  const catalog = await get("releases", { limit: PAGE, offset: offsetOf(route) });
  const { selection } = catalog;
  const releases = catalog.releases.map((release) =>
    entry(
      href("pipeline", { release }),
      text(release),
      badge("published", "good"),
      "Its pipeline, records and sources",
    ),
  );
  const candidates = catalog.candidates.map((candidate) =>
    entry(
      href("closure", { candidate: candidate.id }),
      [text(candidate.name), " ", muted(el("code", {}, candidate.id.slice(0, 8)))],
      standing(candidate),
      `First checked ${moment(candidate.frozen)}`,
    ),
  );
  return [
    el("p", { class: "eyebrow" }, "Where each record came from, and why every other was left out"),
    el("h1", {}, text(catalog.project)),
    el("h2", {}, "Published releases"),
    releases.length
      ? el("div", { class: "cards" }, releases)
      : el("p", { class: "muted" }, "None here."),
    selection && [
      el("h2", {}, "Workspace"),
      el(
        "div",
        { class: "cards" },
        entry(
          href("pipeline", { selection }),
          "The last run",
          badge("not frozen"),
          prose("What `menba run` last selected"),
        ),
      ),
    ],
    candidates.length > 0 && [
      el("h2", {}, "Candidates"),
      el("div", { class: "cards" }, candidates),
    ],
    pager(route, Math.max(catalog.release_count, catalog.candidate_count), PAGE),
  ];
}

/** @param {Route} route */
export function signInPage({ page }) {
  const token = el("input", {
    type: "password",
    id: "token",
    required: true,
    size: 40,
    autocomplete: "off",
  });
  const submit = () => {
    keepToken(token.value.trim());
    if (page === "sign-in") location.hash = href("");
    else refresh();
  };
  return [
    el("h1", {}, "Sign in"),
    el(
      "div",
      { class: "card" },
      el(
        "p",
        {},
        prose(
          "Candidates, reviews and restricted evidence need a token. Open the link that `menba serve` printed, or paste one from `menba token issue`.",
        ),
      ),
      form(
        submit,
        el("label", { for: "token" }, "Token"),
        token,
        el("button", { class: "primary" }, "Sign in"),
      ),
    ),
  ];
}

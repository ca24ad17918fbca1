import { ApiError, get, keepToken, request } from "./api.js";
import { forgetKeys } from "./ballot.js";
import { changesPage } from "./changes.js";
import { closurePage } from "./closure.js";
import { conflictsPage } from "./conflicts.js";
import { reload } from "./controls.js";
import { el, replace, text } from "./dom.js";
import { homePage, signInPage } from "./home.js";
import { recordPage } from "./lineage.js";
import { badge, problem } from "./parts.js";
import { pipelinePage } from "./pipeline.js";
import { proposalPage } from "./proposal.js";
import { queuePage } from "./queue.js";
import { recordsPage } from "./records.js";
import { currentRoute, href } from "./route.js";
import { searchPage } from "./search.js";
import { sourcesPage } from "./sources.js";
import { suggestionsPage } from "./suggestions.js";
import { forgetTyped } from "./typed.js";

/** @type {Map<string, (route: Route) => Promise<Child> | Child>} */
const PAGES = new Map(
  Object.entries({
    "": homePage,
    "sign-in": signInPage,
    pipeline: pipelinePage,
    records: recordsPage,
    "left-out": recordsPage,
    search: searchPage,
    suggestions: suggestionsPage,
    conflicts: conflictsPage,
    record: recordPage,
    closure: closurePage,
    sources: sourcesPage,
    changes: changesPage,
    reviews: queuePage,
    review: proposalPage,
  }),
);

const top = /** @type {HTMLElement} */ (document.getElementById("top"));
const main = /** @type {HTMLElement} */ (document.getElementById("main"));
let turns = 0;

/** This browser forgets all at once, whatever the server then says. */
async function leave() {
  const revoking = request("DELETE", "session");
  keepToken(null);
  forgetKeys();
  forgetTyped();
  replace(main);
  const failure = await revoking.then(
    () => null,
    (error) => (error instanceof ApiError && error.code === "bad_token" ? null : error),
  );
  const unrevoked = new ApiError({
    code: "not_revoked",
    message: "You are signed out here, but the server has not revoked your token.",
    hint: "`menba token revoke` does so.",
  });
  await draw(failure && problem(unrevoked));
}

/** @param {Route} route */
function header({ page, scope, session }) {
  const isScoped = Object.keys(scope).length > 0;
  /** @type {[string, string, unknown][]} */
  const tabs = [
    ["", "Releases", true],
    ["pipeline", "Pipeline", isScoped],
    ["search", "Search", isScoped],
    ["records", "Records", isScoped],
    ["left-out", "Left out", isScoped],
    ["closure", "Closure", isScoped && !scope.selection],
    ["sources", "Sources", isScoped],
    ["changes", "Changes", scope.release && session.ledger],
    ["reviews", "Reviews", session.member],
    ["suggestions", "Suggestions", session.member && !isScoped],
    ["conflicts", "Conflicts", session.member && !isScoped],
  ];
  const current = page === "record" || page === "review" ? `${page}s` : page;
  const links = tabs.map(
    ([to, label, isShown]) =>
      Boolean(isShown) &&
      el(
        "a",
        {
          href: href(to, to && to !== "reviews" ? scope : {}),
          "aria-current": to === current && "page",
        },
        label,
      ),
  );
  const signOut = el("button", {}, "Sign out");
  signOut.addEventListener("click", leave);
  return el(
    "div",
    {},
    el(
      "a",
      { class: "brand", href: href("") },
      el("img", { src: "icon.svg", alt: "", width: 22, height: 22 }),
      "menba",
    ),
    el("nav", { "aria-label": "Views" }, links),
    el(
      "div",
      { class: "who" },
      session.member
        ? [badge(text(session.member.name), "good"), signOut]
        : session.ledger && el("a", { href: href("sign-in") }, "Sign in"),
    ),
  );
}

/** Drops a token that the server no longer takes, and says so. @returns {Promise<[Session, Child]>} */
async function openSession() {
  try {
    return [await get("session"), null];
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "bad_token")) throw error;
    keepToken(null);
    forgetKeys();
    return [await get("session"), problem(error)];
  }
}

/** @param {Child} [notice] */
async function draw(notice) {
  const turn = ++turns;
  const token = currentRoute().params.get("token");
  if (token) {
    keepToken(token);
    history.replaceState(null, "", href(""));
  }
  main.setAttribute("aria-busy", "true");
  /** @type {Route} */
  const route = {
    ...currentRoute(),
    session: { ledger: false, member: null },
    isCurrent: () => turn === turns,
  };
  /** @type {Child} */
  let content, signedOut;
  try {
    [route.session, signedOut] = await openSession();
    const page = PAGES.get(route.page);
    if (!page) throw new Error("There is no such page.");
    content = await page(route);
  } catch (error) {
    const needsToken = error instanceof ApiError && error.code === "token_required";
    content =
      needsToken && route.session.ledger
        ? signInPage(route)
        : [el("h1", {}, "No answer"), problem(error), reload("Try again")];
  }
  // A later click has overtaken this one.
  if (!route.isCurrent()) return;
  replace(top, header(route));
  replace(main, notice, signedOut, content);
  main.setAttribute("aria-busy", "false");
  document.title = `${main.querySelector("h1")?.textContent ?? ""} · menba`;
  if (turn > 1) main.focus({ preventScroll: true });
  const target = main.querySelector("[data-target]");
  if (target) target.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
}

addEventListener("hashchange", () => draw());
draw();

// Fields, buttons and links that change the view.

import { ApiError } from "./api.js";
import { el, replace } from "./dom.js";
import { form, problem } from "./parts.js";
import { refresh, withParams } from "./route.js";
import { kept } from "./typed.js";

/**
 * A button that works once at a time, and shows its failure in `faults`.
 * @param {string} label @param {() => Promise<unknown>} work @param {Element} faults
 */
export function action(label, work, faults, style = "") {
  const button = el("button", { type: "button", class: style }, label);
  button.addEventListener("click", async ({ detail }) => {
    // The second click of a double one may land on the button that the first has brought here.
    if (detail > 1) return;
    button.disabled = true;
    replace(faults);
    await work().catch((error) => replace(faults, problem(error), wayOut(error)));
    button.disabled = false;
  });
  return button;
}

/** @param {unknown} error */
function wayOut(error) {
  const code = error instanceof ApiError && error.code;
  const label =
    (code === "bad_token" && "Sign in again") || (code === "stale_revision" && "Reload the page");
  return label && reload(label);
}

/** @param {string} label */
export function reload(label) {
  const button = el("button", { type: "button" }, label);
  button.addEventListener("click", refresh);
  return button;
}

/** @param {Child} label @param {Child} field */
export const labelled = (label, field) => el("label", { class: "field" }, label, field);

/** @param {Child} label @param {HTMLInputElement} box */
export const ticked = (label, box) => el("label", { class: "tick" }, box, el("span", {}, label));

export const checkbox = (checked = false) => el("input", { type: "checkbox", checked });

/** Text that outlasts a failure. @param {string} name */
export const writing = (name, initial = "") =>
  kept(name, el("textarea", { rows: 2, dir: "auto" }), initial);

/** @param {string} label @param {string | null | undefined} value */
export const searchBox = (label, value) =>
  el("input", { type: "search", dir: "auto", placeholder: label, "aria-label": label, value });

/** A search within this view. @param {Route} route @param {string} label @param {Child[]} more */
export function searchForm(route, label, ...more) {
  const box = searchBox(label, route.params.get("q"));
  const submit = () => (location.hash = withParams(route, { q: box.value.trim() || null }));
  return form(submit, box, el("button", {}, "Search"), more);
}

/** @param {string} name @param {[Child, string, boolean][]} choices Label, link, and if it is shown. */
export function switcher(name, choices) {
  const links = choices.map(([label, href, isCurrent]) =>
    el(
      "a",
      { class: isCurrent ? "button primary" : "button", href, "aria-current": isCurrent && "true" },
      label,
    ),
  );
  return el("nav", { class: "row", "aria-label": name }, links);
}

// Every view is named by the address's fragment, so each has a link that can be shared.

/** @param {Query} query */
export function queryString(query) {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value ?? []].flat()) params.append(name, String(each));
  }
  return params.size ? `?${params}` : "";
}

/** @param {string} page @param {Query} query */
export const href = (page, query = {}) => `#/${page}${queryString(query)}`;

/** @param {Query} scope @param {{file: string, row: number}} record */
export const recordHref = (scope, { file, row }) => href("record", { ...scope, file, row });

export function currentRoute() {
  const [page = "", ...rest] = location.hash.replace(/^#\/?/, "").split("?");
  const params = new URLSearchParams(rest.join("?"));
  const names = ["release", "candidate", "selection"].filter((name) => params.has(name));
  return { page, params, scope: Object.fromEntries(names.map((name) => [name, params.get(name)])) };
}

/** This view's link with other parameters, at its first page. @param {Route} route @param {Query} changes */
export function withParams({ page, params }, changes) {
  const now = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  return href(page, { ...now, offset: null, ...changes });
}

/** @param {Route} route */
export const offsetOf = ({ params }) => Math.max(0, Math.trunc(Number(params.get("offset"))) || 0);

/** Draws the current view again. */
export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));

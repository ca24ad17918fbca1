import { queryString } from "./route.js";

const TOKEN = "menba-token";

export class ApiError extends Error {
  /** @param {{code: string, message: string, hint: string | null}} error */
  constructor({ code, message, hint }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

const unreachable = () =>
  new ApiError({
    code: "unreachable",
    message: "The server cannot be reached.",
    hint: "Check your connection, and try again. What you have typed is kept.",
  });

/** @param {string | null} token */
export function keepToken(token) {
  if (token) localStorage.setItem(TOKEN, token);
  else localStorage.removeItem(TOKEN);
}

/** @param {string} method @param {string} path @param {Query} query @param {object} [body] */
export async function request(method, path, query = {}, body) {
  const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
  const token = localStorage.getItem(TOKEN);
  if (token) headers.set("Authorization", `Bearer ${encodeURIComponent(token)}`);
  const options = { method, headers, body: body && JSON.stringify(body) };
  const response = await fetch(address(path, query), options).catch(() => null);
  if (response?.ok) return response;
  // A proxy's own error page is not JSON.
  const refusal = await response?.json().catch(() => null);
  throw refusal?.error ? new ApiError(refusal.error) : unreachable();
}

/** @param {string} path @param {Query} query */
export const address = (path, query) => `api/v1/${path}${queryString(query)}`;

/**
 * An object puts names such as `2024` first. So those are disguised for the parser, and a record's
 * values become a map.
 * @param {Response} response @returns {Promise<any>}
 */
async function parse(response) {
  const json = await response.text().catch(() => Promise.reject(unreachable()));
  const disguised = json.replace(/([{,]")(#*\d+":)/g, "$1#$2");
  return JSON.parse(disguised, (name, value) =>
    name === "values" && value && typeof value === "object"
      ? new Map(Object.entries(value).map(([field, it]) => [field.replace(/^#(#*\d+)$/, "$1"), it]))
      : value,
  );
}

/** @param {string} path @param {Query} query */
export const get = async (path, query = {}) => parse(await request("GET", path, query));

/** @param {string} path @param {object} body */
export const post = async (path, body) => parse(await request("POST", path, {}, body));

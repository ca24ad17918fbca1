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
  const response = await fetch(`api/v1/${path}${queryString(query)}`, {
    method,
    headers,
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new ApiError((await response.json()).error);
  return response;
}

/** @param {string} path @param {Query} query @returns {Promise<any>} */
export const get = async (path, query = {}) => (await request("GET", path, query)).json();

/** @param {string} path @param {object} body @returns {Promise<any>} */
export const post = async (path, body) => (await request("POST", path, {}, body)).json();

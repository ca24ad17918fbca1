// Keeps what the user types, in this tab, until it has been sent.

const PREFIX = "menba-typed:";

/**
 * @template {HTMLInputElement | HTMLTextAreaElement} F
 * @param {string} name @param {F} field
 */
export function kept(name, field, initial = "") {
  field.value = sessionStorage.getItem(PREFIX + name) ?? initial;
  field.addEventListener("input", () => setTyped(name, field.value));
  return field;
}

/** Forgets each text whose name begins so. */
export function forgetTyped(start = "") {
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith(PREFIX + start)) sessionStorage.removeItem(name);
  }
}

/** @param {string} name @param {string | null} value */
export function setTyped(name, value) {
  if (value === null) sessionStorage.removeItem(PREFIX + name);
  else sessionStorage.setItem(PREFIX + name, value);
}

/** Each text whose name begins so, by the rest of its name. @param {string} start */
export function typedUnder(start) {
  const found = Object.entries(sessionStorage).filter(([name]) => name.startsWith(PREFIX + start));
  return new Map(found.map(([name, text]) => [name.slice((PREFIX + start).length), String(text)]));
}

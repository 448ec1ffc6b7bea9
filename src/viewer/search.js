/**
 * For each function, whether its name has the text, in either case. Text that is in no name is tried
 * as a regular expression. There is no answer for an empty search.
 * @param {{name?: string}[]} functions
 * @param {string} text
 * @returns {?Uint8Array}
 */
export function findMatches(functions, text) {
  if (text === "") return null;
  const lower = text.toLowerCase();
  const found = Uint8Array.from(functions, ({ name }) =>
    Number(name?.toLowerCase().includes(lower)),
  );
  if (found.includes(1)) return found;
  try {
    const pattern = new RegExp(text, "i");
    return Uint8Array.from(functions, ({ name }) => Number(name && pattern.test(name)));
  } catch {
    return found;
  }
}

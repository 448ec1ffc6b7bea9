/**
 * `compute`, but called only when its arguments are not those of the last call. Views use it to
 * leave alone what has not changed.
 * @template {unknown[]} A
 * @template R
 * @param {(...inputs: A) => R} compute
 * @returns {(...inputs: A) => R}
 */
export function memo(compute) {
  /** @type {{inputs: A, result: R} | undefined} */
  let last;
  return (...inputs) => {
    const known = last;
    if (known && inputs.every((input, i) => input === known.inputs[i])) return known.result;
    last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

// The nodes of the call tree, in either direction, made as they are opened.

import { childrenOf } from "./tree.js";

/**
 * @typedef {object} Branch
 * @property {number} fn
 * @property {number} self
 * @property {number} total
 * @property {boolean} isRecursive
 * @property {boolean} hasChildren
 * @property {() => Branch[]} children the heaviest first
 */

/** @typedef {import("./tree.js").Weighed} Weighed */

/**
 * A search leaves only the paths through a match.
 * @param {Weighed} weighed
 * @param {?Uint8Array} matches
 */
export function topDown({ tree, self, total }, matches) {
  const leadsToMatch = new Uint8Array(tree.count);
  for (let node = tree.count - 1; matches && node > 0; node--) {
    leadsToMatch[node] |= total[node] > 0 ? matches[tree.frames[node]] : 0;
    leadsToMatch[tree.parents[node]] |= leadsToMatch[node];
  }
  /**
   * @param {number} parent
   * @param {boolean} keepsAll
   * @returns {Branch[]}
   */
  const below = (parent, keepsAll) =>
    childrenOf(tree, total, parent)
      .filter((node) => keepsAll || leadsToMatch[node])
      .map((node) => ({
        fn: tree.frames[node],
        self: self[node],
        total: total[node],
        isRecursive: tree.isMarked[node] === 1,
        hasChildren: total[node] > self[node],
        children: () => below(node, keepsAll || matches?.[tree.frames[node]] === 1),
      }));
  return below(0, !matches);
}

/**
 * The roots are the functions where time was spent, and a search leaves only those that match.
 * @param {Weighed} weighed
 * @param {?Uint8Array} matches
 */
export function bottomUp({ tree, self }, matches) {
  /**
   * @param {{node: number, weight: number}[]} climbers each a leaf's time on its way to the root
   * @param {boolean} areLeaves
   * @returns {Branch[]}
   */
  const group = (climbers, areLeaves) => {
    /** @type {Map<number, typeof climbers>} */
    const groups = new Map();
    for (const climber of climbers) {
      const fn = tree.frames[climber.node];
      if (climber.node === 0) continue;
      if (!groups.get(fn)?.push(climber)) groups.set(fn, [climber]);
    }
    const branches = [...groups].map(([fn, members]) => {
      const total = members.reduce((sum, { weight }) => sum + weight, 0);
      const climb = () => members.map(({ node, weight }) => ({ node: tree.parents[node], weight }));
      return {
        fn,
        self: areLeaves ? total : 0,
        total,
        isRecursive: members.some(({ node }) => tree.isMarked[node]),
        hasChildren: members.some(({ node }) => tree.parents[node] > 0),
        children: () => group(climb(), false),
      };
    });
    return branches.sort((a, b) => b.total - a.total);
  };
  const leaves = [];
  for (let node = 1; node < tree.count; node++)
    if (self[node] > 0 && (!matches || matches[tree.frames[node]]))
      leaves.push({ node, weight: self[node] });
  return group(leaves, true);
}

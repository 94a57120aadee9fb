// Comparing and merging texts, line by line.

/** Past this many changed lines, two texts count as wholly different. */
const MAX_EDITS = 2000;

export const linesOf = (text) => (text ? text.split("\n") : []);

/** The pairs of positions of a longest run of lines that both lists have, by Myers's algorithm. */
function commonLines(before, after) {
  // For each diagonal, the furthest point that so many edits reach, and the lines that were kept on the way.
  const furthest = new Map([[1, { x: 0, kept: null }]]);
  for (let edits = 0; edits <= MAX_EDITS; edits++) {
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const [left, above] = [furthest.get(diagonal - 1), furthest.get(diagonal + 1)];
      const adds = diagonal === -edits || (diagonal !== edits && left.x < above.x);
      let { x, kept } = adds ? above : { ...left, x: left.x + 1 };
      for (; x < before.length && before[x] === after[x - diagonal]; x++)
        kept = { pair: [x, x - diagonal], earlier: kept };
      furthest.set(diagonal, { x, kept });
      if (x < before.length || x - diagonal < after.length) continue;
      const pairs = [];
      for (; kept; kept = kept.earlier) pairs.push(kept.pair);
      return pairs.reverse();
    }
  }
  return [];
}

/** What turns `before` into `after`. Each edit puts `lines` in place of those from `start` up to `end`. */
export function editsBetween(before, after) {
  const edits = [];
  let [start, from] = [0, 0];
  for (const [end, to] of [...commonLines(before, after), [before.length, after.length]]) {
    if (start < end || from < to) edits.push({ start, end, lines: after.slice(from, to) });
    [start, from] = [end + 1, to + 1];
  }
  return edits;
}

/** The lines of `base` from `start` up to `end`, with these edits made. */
function apply(base, start, end, edits) {
  const pieces = edits.map((edit, index) => [base.slice(edits[index - 1]?.end ?? start, edit.start), edit.lines]);
  return [pieces, base.slice(edits.at(-1)?.end ?? start, end)].flat(3);
}

export const CONFLICT_MARK = "<<<<<<< yours";

/** Both sides' edits of `base`. Where they differ on the same lines, both versions are kept, between marks. */
export function mergeText(baseText, mine, theirs) {
  const base = linesOf(baseText);
  const edits = [mine, theirs]
    .flatMap((text, side) => editsBetween(base, linesOf(text)).map((edit) => ({ ...edit, side })))
    .sort((one, other) => one.start - other.start);
  const groups = [];
  for (const edit of edits) {
    const last = groups.at(-1);
    if (last && (edit.start < last.end || edit.start === last.start)) {
      last.edits.push(edit);
      last.end = Math.max(last.end, edit.end);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  const merged = groups.map(({ start, end, edits }) => {
    const sides = Map.groupBy(edits, ({ side }) => side);
    const [one, other = one] = [0, 1]
      .filter((side) => sides.has(side))
      .map((side) => apply(base, start, end, sides.get(side)));
    const agree = JSON.stringify(one) === JSON.stringify(other);
    return { start, end, lines: agree ? one : [CONFLICT_MARK, ...one, "=======", ...other, ">>>>>>> theirs"] };
  });
  return apply(base, 0, base.length, merged).join("\n");
}

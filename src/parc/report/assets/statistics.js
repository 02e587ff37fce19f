// The difference between two series, with its interval and test. The tests are those of parc.analysis.
//
// A run is one seed in one language: a Map from each observation to its counts. The counts hold a numerator for each
// class and then a denominator for each, and a score is the mean of the classes' ratios. A language is `first` and
// `second`, the two sides' runs, and the `observations` that all of them have.
const Z = 1.959964;
const TIE = 1e-9;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function seededRandom() {  // Mulberry32, so that the same comparison always gives the same figures
  let state = 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

function wilson(share, rows) {
  const centre = share + Z ** 2 / (2 * rows);
  const half = Z * Math.sqrt(share * (1 - share) / rows + (Z / (2 * rows)) ** 2);
  return [centre - half, centre + half].map((end) => end / (1 + Z ** 2 / rows));
}

function mcnemar(wins, losses) {
  const tosses = wins + losses;
  let logChance = -tosses * Math.LN2;
  let tail = 0;
  for (let heads = 0; heads <= Math.min(wins, losses); heads++) {
    tail += Math.exp(logChance);
    logChance += Math.log((tosses - heads) / (heads + 1));
  }
  return Math.min(1, 2 * tail);
}

// Bonett and Price (2012): Wald's interval, after one more win and one more loss.
function bonettPrice(wins, losses, rows) {
  const won = (wins + 1) / (rows + 2);
  const lost = (losses + 1) / (rows + 2);
  const half = Z * Math.sqrt((won + lost - (won - lost) ** 2) / (rows + 2));
  return [Math.max(-1, won - lost - half), Math.min(1, won - lost + half)];
}

// For a share of rows in one language, with one run a side.
function compareExactly({ first: [first], second: [second], observations }) {
  const rows = observations.length;
  const count = (test) => observations.filter((one) => test(first.get(one)[0], second.get(one)[0])).length;
  const wins = count((a, b) => a > b);
  const losses = count((a, b) => a < b);
  const both = count((a, b) => a && b);
  const side = (right) => ({ score: right / rows, interval: wilson(right / rows, rows) });
  return {
    first: side(both + wins),
    second: side(both + losses),
    difference: { score: (wins - losses) / rows, interval: bonettPrice(wins, losses, rows) },
    p: mcnemar(wins, losses),
  };
}

// Rows of counts, as a function from the observations' weights to the weighted totals. Most counts are 0, or are
// differences that are 0, so only the others are kept.
function totalsOf(places, rows) {
  const columns = rows[0].map((_, column) => {
    const kept = [...rows.keys()].filter((row) => rows[row][column]);
    return [Int32Array.from(kept, (row) => places[row]), Int32Array.from(kept, (row) => rows[row][column])];
  });
  return (weights) => columns.map(([where, counts]) => {
    let total = 0;
    for (let at = 0; at < where.length; at++) total += weights[where[at]] * counts[at];
    return total;
  });
}

function scoreOf(totals) {
  const classes = totals.length / 2;
  let sum = 0;
  for (let at = 0; at < classes; at++) sum += totals[at] / Math.max(1, totals[classes + at]);
  return sum / classes;
}

// Each side's seeds are repeated until it has as many as the other.
function sideBySide({ first, second, observations }, placeOf) {
  const places = observations.map((one) => placeOf.get(one));
  let count = first.length;
  while (count % second.length) count += first.length;
  return Array.from({ length: count }, (_, at) => {
    const [a, b] = [first, second].map((runs) => observations.map((one) => runs[at % runs.length].get(one)));
    const changes = a.map((counts, row) => counts.map((value, column) => b[row][column] - value));
    return { first: totalsOf(places, a), second: totalsOf(places, b), change: totalsOf(places, changes) };
  });
}

function percentiles(values) {
  const sorted = Float64Array.from(values).sort();
  return [0.025, 0.975].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
}

// A row and its translations are one observation, so they are drawn, and change sides, together.
function compareByResampling(languages, resamples, swaps) {
  const all = [...new Set(languages.flatMap((language) => language.observations))];
  const placeOf = new Map(all.map((observation, place) => [observation, place]));
  const pairs = languages.map((language) => sideBySide(language, placeOf));
  const overall = (score) => mean(pairs.map((seeds) => mean(seeds.map(score))));
  const random = seededRandom();
  const weights = new Int32Array(all.length).fill(1);
  const scores = () => ["first", "second"].map((side) => overall((pair) => scoreOf(pair[side](weights))));
  const [first, second] = scores();
  for (const pair of pairs.flat()) pair.totals = [pair.first(weights), pair.second(weights)];

  const drawn = Array.from({ length: resamples }, () => {
    weights.fill(0);
    for (let draw = 0; draw < all.length; draw++) weights[Math.floor(random() * all.length)]++;
    return scores();
  });

  let asFar = 0;
  for (let draw = 0; draw < swaps; draw++) {
    for (let at = 0, coins = 0; at < all.length; at++, coins >>>= 1) {
      if (at % 32 === 0) coins = (random() * 2 ** 32) | 0;
      weights[at] = coins & 1;
    }
    const difference = overall(({ change, totals: [a, b] }) => {
      const moved = change(weights);
      return scoreOf(a.map((total, at) => total + moved[at])) - scoreOf(b.map((total, at) => total - moved[at]));
    });
    if (Math.abs(difference) >= Math.abs(first - second) - TIE) asFar++;
  }
  return {
    first: { score: first, interval: percentiles(drawn.map(([a]) => a)) },
    second: { score: second, interval: percentiles(drawn.map(([, b]) => b)) },
    difference: { score: first - second, interval: percentiles(drawn.map(([a, b]) => a - b)) },
    p: (asFar + 1) / (swaps + 1),  // what was observed counts as a draw
  };
}

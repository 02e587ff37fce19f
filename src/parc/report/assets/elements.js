function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// `choices` are pairs of a value and its text. `chosen` is selected, if it is one of the values.
function offer(select, choices, chosen) {
  select.replaceChildren(...[...new Map(choices)].map(([value, text]) => new Option(text, value, false, value === chosen)));
}

const counted = (number) => number.toLocaleString("en");

// The browser would go by the first letter, and Urdu often starts with a name in Latin letters.
function directionOf(text, isRightToLeftLanguage) {
  const letters = text.match(/\p{L}/gu) ?? [];
  const rightToLeft = letters.filter((letter) => /[\p{scx=Arab}\p{scx=Hebr}\p{scx=Thaa}\p{scx=Nkoo}\p{scx=Syrc}]/u.test(letter));
  return rightToLeft.length > (isRightToLeftLanguage ? 0 : letters.length / 2) ? "rtl" : "ltr";
}

// What a browser of cases or sentences lists, against all that there are. `totals` has [all, right, wrong] for each
// language that is chosen.
function listedOf(totals, outcome, unit, matching, shown) {
  const sum = (column) => totals.reduce((total, counts) => total + counts[column], 0);
  const total = sum(["all", "right", "wrong"].indexOf(outcome));
  const scored = sum(1) + sum(2);
  let whole = `${counted(total)} ${unit}.`;
  if (outcome !== "all") {
    if (!scored) return `These ${unit} have no labels, so none is right or wrong.`;
    whole = `${counted(total)} of ${counted(scored)} ${unit}${scored < sum(0) ? " with a label" : ""} are ${outcome}.`;
  }
  const sample = matching < total ? ` This page holds a sample of ${counted(matching)} of them.` : "";
  return whole + sample + (shown < matching ? ` The first ${shown} are shown.` : "");
}

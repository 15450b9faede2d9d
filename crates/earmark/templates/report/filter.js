// The objects are lines of text, of which only the first matches become rows: 100,000 rows would stall a browser.

const PAGE = 50;
const MOST_PRINTED = 5000;
const GROUP = 4;
const STATE = 6;

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new TypeError(`#${id} is missing`);
  return found;
}

const words = element("words", HTMLInputElement);
const group = element("group", HTMLSelectElement);
const state = element("state", HTMLSelectElement);
const count = element("count", HTMLOutputElement);
const rows = element("rows", HTMLTableSectionElement);
const more = element("more", HTMLButtonElement);

const lines = (element("lines", HTMLTemplateElement).content.textContent ?? "").split("\n");
const objects = lines.filter(Boolean).map((line) => {
  const cells = line.split("\t");
  return { cells, names: cells.slice(0, STATE).join("\t").toLowerCase() };
});
let matches = objects;

/** @returns {void} */
function showMore() {
  for (const { cells } of matches.slice(rows.rows.length, rows.rows.length + PAGE)) {
    const row = rows.insertRow();
    row.dataset.state = cells[STATE];
    for (const cell of cells) row.insertCell().textContent = cell;
  }
  more.hidden = rows.rows.length === matches.length;
  more.textContent = `Show more of the other ${(matches.length - rows.rows.length).toLocaleString("en")}`;
}

/** @returns {void} */
function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  const [ofGroup, inState] = [group.value, state.value];
  matches = objects.filter(
    ({ cells, names }) =>
      (!ofGroup || cells[GROUP] === ofGroup) &&
      (!inState || cells[STATE].split(", ").includes(inState)) &&
      wanted.every((word) => names.includes(word)),
  );
  count.value = `${matches.length.toLocaleString("en")} of ${objects.length.toLocaleString("en")}`;
  rows.replaceChildren();
  showMore();
}

words.addEventListener("input", filter);
group.addEventListener("change", filter);
state.addEventListener("change", filter);
more.addEventListener("click", showMore);
window.addEventListener("beforeprint", () => {
  while (!more.hidden && rows.rows.length < MOST_PRINTED) showMore();
});
filter();

"use strict";
// The pages of words and of photos. Captions and terms are publishers' text: they only ever become text nodes.

const ROWS_AT_ONCE = 100;
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== ""));
  return made;
}

// Data comes as scripts that call `cutline.loaded`, because a page on disk may not fetch files.
const waiting = new Map();
const loading = new Map();
window.cutline = { loaded: (name, data) => waiting.get(name)(data) };

function load(name) {
  if (!loading.has(name)) {
    loading.set(name, new Promise((resolve) => waiting.set(name, resolve)));
    document.head.append(element("script", { src: `assets/${name}` }));
  }
  return loading.get(name);
}

function badge(text, right) {
  return element("span", { className: `badge ${right ? "right" : "wrong"}` }, `${right ? "✓" : "✗"} ${text}`);
}

function tile([id, link, sha256, caption, credit], right) {
  const absent = element("div", { className: "absent" }, element("code", {}, id));
  const source = sha256 && `../../archive/photos/${sha256.slice(0, 2)}/${sha256}`;
  const picture = source ? element("img", { src: source, alt: "", loading: "lazy" }) : absent;
  picture.addEventListener("error", () => picture.replaceWith(absent));
  const marked = right !== undefined;
  return element(
    "figure",
    { className: marked ? `tile ${right ? "right" : "wrong"}` : "tile" },
    picture,
    element(
      "figcaption",
      {},
      marked ? badge(right ? "right" : "wrong", right) : "",
      caption ? element("p", { className: "caption", title: caption, dir: "auto" }, caption) : "",
      element("small", {}, credit ? `${credit} ` : "", link && element("a", { href: link, rel: "noreferrer" }, "Source")),
    ),
  );
}

function wordsPage() {
  const view = { words: [], photos: [], column: 3, direction: -1, limit: ROWS_AT_ONCE, chosen: undefined };

  function row(word) {
    const [term, category, photos, ...scores] = word.slice(0, 7);
    const made = element(
      "tr",
      { className: term === view.chosen ? "chosen" : "" },
      element("th", { className: "text", scope: "row" }, element("button", { type: "button" }, term)),
      element("td", { className: "text" }, category),
      element("td", {}, photos.toLocaleString("en")),
      ...scores.map((score) => element("td", {}, photos ? score.toFixed(3) : "")),
    );
    made.addEventListener("click", () => {
      draw({ chosen: term });
      byId("chosen").scrollIntoView({ block: "nearest", behavior: "smooth" });
    });
    return made;
  }

  function draw(changes) {
    Object.assign(view, changes);
    const wanted = byId("filter").value.trim().toLowerCase();
    const words = view.words.filter(([term, category]) => term.toLowerCase().includes(wanted) || category === wanted);
    words.sort((a, b) => view.direction * compare(a[view.column], b[view.column]) || b[2] - a[2]);
    const chosen = words.find(([term]) => term === view.chosen) ?? words[0];
    view.chosen = chosen?.[0];
    byId("words").tBodies[0].replaceChildren(...words.slice(0, view.limit).map(row));
    byId("count").textContent = `${Math.min(view.limit, words.length)} of ${words.length.toLocaleString("en")} words.`;
    byId("more").hidden = words.length <= view.limit;
    const tiles = chosen?.[7].map((photo, rank) => tile(view.photos[photo], Boolean(chosen[8][rank])));
    const shown = chosen ? [element("h2", {}, chosen[0]), element("div", { className: "tiles" }, ...tiles)] : [];
    byId("chosen").replaceChildren(...shown);
  }

  onHeading(byId("words"), (column, direction) => draw({ column, direction }));
  byId("filter").addEventListener("input", (event) => draw({ limit: ROWS_AT_ONCE, chosen: event.target.value.trim() }));
  byId("more").addEventListener("click", () => draw({ limit: view.limit + 5 * ROWS_AT_ONCE }));
  return ({ words }, photos) => draw({ words, photos });
}

function photosPage() {
  const heading = (text) => element("h3", {}, text);
  return ({ words, examples }, photos) => {
    const example = ([photo, given, truth, nearest]) =>
      element(
        "div",
        { className: "example" },
        tile(photos[photo]),
        element(
          "div",
          {},
          heading("Predicted"),
          element("p", {}, ...given.map((word) => badge(words[word][0], truth.includes(word)))),
          heading("Its own words"),
          element("p", {}, ...truth.map((word) => element("span", { className: "badge" }, words[word][0]))),
        ),
        nearest.length
          ? element(
              "div",
              {},
              heading("Nearest training photos"),
              element("div", { className: "nearest" }, ...nearest.map((other) => tile(photos[other]))),
            )
          : "",
      );
    byId("examples").replaceChildren(...examples.map(example));
  };
}

const show = byId("words") ? wordsPage() : photosPage();

async function showModel() {
  const name = byId("model").value;
  const [data, photos] = await Promise.all([load(name), load("photos.js")]);
  if (name === byId("model").value) show(data, photos);
}

function showVocabulary() {
  const was = byId("model").selectedOptions[0]?.text;
  const models = JSON.parse(byId("vocabulary").selectedOptions[0].dataset.models);
  byId("model").replaceChildren(...models.map(([model, file]) => new Option(model, file, false, model === was)));
  showModel();
}

byId("vocabulary").addEventListener("change", showVocabulary);
byId("model").addEventListener("change", showModel);
showVocabulary();

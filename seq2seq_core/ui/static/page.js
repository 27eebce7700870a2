// The browser's half of forms.py. It keeps each form's settings, and acts on these attributes in a view:
//   data-form + data-set   a button that changes that form's settings; with data-now, no click is needed
//   data-again             the view is unfinished: ask for it again after so many seconds
//   data-link              a link to this tab as it stands
//   data-curve, data-dot   a curve or a dot for the length chart
import { addDot, clearDots, drawPlots } from "./plots.js";
import { replayTree } from "./tree.js";

const LONGEST_LINK = 8000; // many servers refuse a longer address
const MOST_CURVES = 6;

const query = new URLSearchParams(location.search);
const forms = new Map(); // by name; Gradio mounts a tab's forms only when the tab is first shown
let header = null;
let wantedTab = query.get("tab") ?? "translate";
let arrived = false; // at the link's tab: Gradio always shows the first tab for a moment

function formOf(name) {
  if (!forms.has(name)) forms.set(name, { name, settings: {}, pending: {} });
  return forms.get(name);
}

export function start(view) {
  header = view;
  if (wantedTab !== "translate") header.trigger("select");
}

export function selectedTab(tabs) {
  if (!tabs.includes(wantedTab)) {
    wantedTab = tabs[0];
    forms.forEach(begin);
  }
  return { __type__: "update", selected: wantedTab };
}

export function mount(view, spec) {
  const form = Object.assign(formOf(spec.name), spec, { view });
  view.watch("value", () => show(form));
  show(form);
  new ResizeObserver(() => begin(form)).observe(view.element.parentElement); // it has a size once it is shown
}

// A form's first drawing waits for its tab, so that a link to another tab starts no needless work.
function begin(form) {
  if (form.begun || !form.view?.element.offsetParent) return;
  arrived ||= form.tab === wantedTab;
  if (!arrived || !form.live) return;
  form.begun = true;
  const linked = form.linked && form.tab === (query.get("tab") ?? "translate") ? fromQuery(form) : {};
  update(form.name, { ...linked, ...form.pending });
}

// Change some settings, in the controls too, and draw the view again.
function update(name, changes) {
  const form = formOf(name);
  Object.assign(form.pending, changes);
  if (!form.begun) return;
  if (Object.keys(form.defaults).length) form.view.trigger("select"); // Gradio then calls `fill`
  else fill(name, []);
}

export function fill(name, values) {
  const form = formOf(name);
  const settings = { ...gather(form, values), ...form.pending };
  form.pending = {};
  send(form, settings);
  const filled = Object.keys(form.defaults).map((key) => settings[key]);
  return filled.length === 1 ? filled[0] : filled;
}

// The visitor used a control.
export function edited(name, delay, always, values) {
  const form = formOf(name);
  const changed = () => Object.keys(form.defaults).some((key, index) => values[index] !== form.settings[key]);
  clearTimeout(form.delay);
  form.delay = setTimeout(() => form.view && (always || changed()) && send(form, gather(form, values)), delay);
}

export function request(name, values) {
  return [JSON.stringify(formOf(name).settings), ...values.slice(1)];
}

export function visibleFor(choicesOfEach, [choice]) {
  const updates = choicesOfEach.map((choices) => ({ __type__: "update", visible: choices.includes(choice) }));
  return updates.length === 1 ? updates[0] : updates;
}

function gather(form, values) {
  const lasting = Object.entries(form.settings).filter(([key]) => form.extras[key]);
  return Object.fromEntries([...lasting, ...Object.keys(form.defaults).map((key, i) => [key, values[i]])]);
}

function send(form, settings) {
  clearTimeout(form.again);
  clearTimeout(form.delay);
  form.settings = settings;
  form.view.trigger("submit");
}

function show(form) {
  const root = form.view.element.firstElementChild;
  const html = form.view.props.value ?? "";
  if (html === form.html && root.firstChild) return;
  form.html = html;
  morph(root, html);
  drawPlots(root);
  root.querySelectorAll(".tree").forEach(replayTree);
  for (const { dataset } of root.querySelectorAll("[data-dot]")) addDot(JSON.parse(dataset.dot));
  for (const { dataset } of root.querySelectorAll("[data-curve]")) addCurve(dataset.curve);
  for (const element of root.querySelectorAll("[data-now]")) follow(element, { onlyIfNew: true });
  clearTimeout(form.again);
  const again = root.querySelector("[data-again]");
  if (again) form.again = setTimeout(() => form.view.trigger("submit"), 1000 * again.dataset.again);
  refreshLinks();
}

// Swap in new HTML, but keep each part with a data-key whose twin is a plot or is unchanged. A plot then
// updates smoothly, and a button is not pulled from under the pointer while a chart fills in.
function morph(root, html) {
  const fresh = document.createElement("template");
  fresh.innerHTML = html;
  const kept = new Set();
  const next = [...fresh.content.children].map((part) => {
    const twin = [...root.children].find((old) => old.dataset.key && old.dataset.key === part.dataset.key);
    if (twin && part.dataset.figure) twin.dataset.figure = part.dataset.figure;
    else if (!twin || twin.source !== part.outerHTML) return Object.assign(part, { source: part.outerHTML });
    kept.add(twin);
    return twin;
  });
  for (const old of [...root.children]) if (!kept.has(old)) old.remove();
  next.forEach((part, index) => root.children[index] === part || root.insertBefore(part, root.children[index] ?? null));
}

function addCurve(current) {
  const chart = formOf("chart");
  const { curves = "", current: before } = { ...chart.settings, ...chart.pending };
  if (current === before) return;
  const earlier = curves.split(",").filter((curve) => curve && curve !== current);
  update("chart", { current, curves: [...earlier, current].slice(-MOST_CURVES).join(",") });
}

function follow({ dataset }, { onlyIfNew = false } = {}) {
  const changes = JSON.parse(dataset.set);
  const { settings, pending } = formOf(dataset.form);
  if (onlyIfNew && JSON.stringify({ ...settings, ...changes }) === JSON.stringify(settings)) return;
  // An example of beam against greedy is looked for with the model in the first column.
  if (dataset.form === "finder") changes.model = formOf("compare").settings.model1;
  if ("clears" in dataset) {
    clearDots();
    changes.curves = { ...settings, ...pending }.current ?? ""; // the drawn view may be older than the settings
  }
  update(dataset.form, changes);
  if (dataset.tab) {
    wantedTab = dataset.tab;
    header.trigger("select");
  }
}

function fromQuery(form) {
  const settings = {};
  for (const [key, value] of query) {
    const kind = typeof form.defaults[key];
    if (kind === "number") settings[key] = Number(value);
    else if (kind === "boolean") settings[key] = value === "true";
    else if (kind === "string" || Object.hasOwn(form.extras, key)) settings[key] = value;
  }
  return settings;
}

// Texts and models are always spelt out, since another server may open on others.
function refreshLinks() {
  for (const link of document.querySelectorAll("[data-link]")) {
    const parts = new URLSearchParams({ tab: link.dataset.link });
    for (const form of forms.values()) {
      for (const [key, value] of form.tab === link.dataset.link && form.linked ? Object.entries(form.settings) : []) {
        const worthSaying = value !== form.defaults[key] || /^(text|reference|model\d?)$/.test(key);
        if (worthSaying && typeof value !== "object") parts.set(key, value);
      }
    }
    link.href = `${location.pathname}?${parts}`;
  }
}

async function copyLink(link) {
  link.dataset.label ??= link.textContent;
  if (link.href.length > LONGEST_LINK) link.textContent = "This text is too long for a link";
  else {
    history.replaceState(null, "", link.href);
    try {
      await navigator.clipboard.writeText(link.href);
      link.textContent = "Link copied";
    } catch {
      link.textContent = "The link is in the address bar"; // plain HTTP on a school network has no clipboard
    }
  }
  setTimeout(() => (link.textContent = link.dataset.label), 2500);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-set]");
  if (button) follow(button);
  const link = event.target.closest("a[data-link]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    copyLink(link);
  }
});

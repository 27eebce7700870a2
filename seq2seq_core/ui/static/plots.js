// Draw the figures that charts.py describes. A visitor's dots are kept here, and nowhere else.
const MOST_DOTS = 200;
const dots = new Map();

const plotly = new Promise((resolve, reject) => {
  const script = Object.assign(document.createElement("script"), { onload: () => resolve(window.Plotly), onerror: reject });
  script.src = new URL("plotly.min.js", import.meta.url);
  document.head.append(script);
});

// Plotly by itself notices a resized window, but not a tab that was hidden or a plot that has gone.
const sizes = new ResizeObserver(async (entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) {
      sizes.unobserve(target);
      (await plotly).purge(target);
    } else if (contentRect.width && target.drawnWidth !== target.clientWidth) draw(target);
  }
});

export function drawPlots(root) {
  for (const element of root.querySelectorAll("[data-figure]")) {
    sizes.observe(element);
    draw(element);
  }
}

export function addDot(dot) {
  dots.set(dot.label, dot);
  if (dots.size > MOST_DOTS) dots.delete(dots.keys().next().value);
  drawPlots(document.querySelector("#chart-view"));
}

export function clearDots() {
  dots.clear();
}

async function draw(element) {
  if (element.waiting) return;
  element.waiting = true;
  const Plotly = await plotly;
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))); // the French comes first
  element.waiting = false;
  if (!element.clientWidth) return;
  const figure = JSON.parse(element.dataset.figure);
  for (const trace of figure.data.filter((trace) => trace.meta?.dots)) {
    const each = (key) => [...dots.values()].map((dot) => dot[key]);
    Object.assign(trace, { x: each(trace.meta.dots), y: each("chrf"), hovertext: each("label") });
    trace.marker.color = each("color");
  }
  element.drawnWidth = element.clientWidth;
  Object.assign(figure.layout, { width: element.clientWidth, height: element.clientHeight });
  if (element.clientWidth < 520) figure.layout.font.size = 11;
  thinTicks(figure.layout.xaxis, element.clientWidth - 70, figure.layout.font.size * 2.9);
  Plotly.react(element, figure);
}

// Where the bands' labels would run into each other, label every second or third.
function thinTicks(axis, width, labelWidth) {
  if (!axis.ticktext?.length) return;
  const last = Math.max(...axis.tickvals, ...axis.autorangeoptions.include);
  const every = Math.ceil(labelWidth / ((4 * width) / (last + 2)));
  axis.ticktext = axis.ticktext.map((text, index) => (index % every ? "" : text));
}

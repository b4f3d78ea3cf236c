// Zoom, search and details for the flame graph that flame.cpp draws.
// @ts-check
'use strict';

/**
 * @typedef {object} Frame
 * @property {SVGElement} element
 * @property {string} name
 * @property {number} depth
 * @property {number} start Nanoseconds from the left edge.
 * @property {number} end
 */

/** @type {(id: string) => SVGElement} */
const byId = (id) => /** @type {SVGElement} */ (document.querySelector(`#${id}`));

const page = document.documentElement;
const graph = byId('graph');
const rowHeight = Number(graph.dataset.rowHeight);
const margins = Number(page.getAttribute('height')) - Number(graph.dataset.rows) * rowHeight;
const inverted = graph.dataset.inverted === 'true';

/** @type {Frame[]} Each one is followed by its descendants. */
const allFrames = Array.from(graph.children, (child) => {
  const element = /** @type {SVGElement} */ (child);
  const start = Number(element.dataset.start);
  const name = element.lastElementChild?.textContent ?? '';
  const depth = Number(element.dataset.depth);
  return {element, name, depth, start, end: start + Number(element.dataset.ns)};
});
const root = allFrames[0];
let zoomed = root;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function html(tag, properties) {
  const element = document.createElementNS('http://www.w3.org/1999/xhtml', tag);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (Object.assign(element, properties));
}

// The controls are made here, so that a viewer without scripts shows none that do nothing.
const matched = html('span', {id: 'matched'});
const reset = html('button', {id: 'reset', textContent: 'Reset zoom', hidden: true});
const searchBox =
    html('input', {id: 'search', type: 'search', placeholder: 'Search (/)', ariaLabel: 'Search'});

function addControls() {
  const controls = html('div', {id: 'controls'});
  controls.append(matched, reset, searchBox);
  const holder = document.createElementNS('http://www.w3.org/2000/svg', 'foreignObject');
  holder.setAttribute('width', '100%');
  holder.setAttribute('height', '40');
  holder.append(controls);
  byId('header').append(holder);
}

/** @type {(frame: Frame, within: Frame) => number} The nanoseconds that they have in common. */
const overlap = (frame, within) =>
    Math.max(0, Math.min(frame.end, within.end) - Math.max(frame.start, within.start));

/** @type {(ns: number, whole: Frame) => number} */
const percentOf = (ns, whole) => 100 * ns / Math.max(1, whole.end - whole.start);

function keepHeaderInSight() {
  byId('header').setAttribute('transform', `translate(0 ${window.scrollY})`);
}

/** @param {number} pixels */
function scrollDown(pixels) {
  window.scrollBy(0, pixels);
  keepHeaderInSight();
}

/** @param {Frame} target */
function zoom(target) {
  zoomed = target;
  reset.hidden = target === root;
  const shown = allFrames.filter((frame) => {
    const width = percentOf(overlap(frame, target), target);
    const visible = width >= Number(graph.dataset.narrowestFrame);
    frame.element.setAttribute('display', visible ? 'inline' : 'none');
    return visible;
  });
  // Frames that were too narrow to be drawn may be deeper than the rest.
  const rows = shown.reduce((most, frame) => Math.max(most, frame.depth + 1),
                            Number(graph.dataset.rows));
  const height = margins + rows * rowHeight;
  const growth = height - Number(page.getAttribute('height'));
  page.setAttribute('height', String(height));
  if (!inverted && growth > 0) scrollDown(growth);
  for (const frame of shown) {
    const {element, depth, start} = frame;
    const width = percentOf(overlap(frame, target), target);
    element.setAttribute('x', `${percentOf(Math.max(0, start - target.start), target)}%`);
    element.setAttribute('y', String(rowHeight * (inverted ? depth : rows - 1 - depth)));
    element.setAttribute('width', `${width}%`);
    element.classList.toggle('narrow', width < Number(graph.dataset.narrowestLabel));
    element.classList.toggle('ancestor', depth < target.depth);
  }
  search();
}

/**
 * Names are full of brackets and stars, so one that holds the text itself matches too.
 * @param {string} text A regular expression. Case matters only if it has a capital.
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
  const anyCase = text === text.toLowerCase();
  /** @type {(name: string) => boolean} */
  const literal = (name) => (anyCase ? name.toLowerCase() : name).includes(text);
  if (/^\[[a-z ]+\]$/.test(text)) return literal;  // Such as [truncated], not a set of letters.
  try {
    const pattern = new RegExp(text, anyCase ? 'i' : '');
    return (name) => literal(name) || pattern.test(name);
  } catch {
    return literal;
  }
}

function search() {
  const active = searchBox.value !== '';
  const matches = matcher(searchBox.value);
  let ofAll = 0;
  let ofZoomed = 0;
  let countedUpTo = 0;
  for (const frame of allFrames) {
    const found = active && frame !== root && matches(frame.name);
    frame.element.classList.toggle('match', found);
    // A match below another is part of that one's time.
    if (!found || frame.start < countedUpTo) continue;
    countedUpTo = frame.end;
    ofAll += frame.end - frame.start;
    ofZoomed += overlap(frame, zoomed);
  }
  graph.classList.toggle('searching', active);
  /** @type {(ns: number, whole: Frame) => string} */
  const share = (ns, whole) => {
    const percent = percentOf(ns, whole);
    return `${percent.toFixed(percent > 0 && percent < 1 ? 2 : 1)}%`;
  };
  const bound = graph.dataset.complete === 'true' ? '' : 'at least ';
  const inView = zoomed === root ? '' : `, ${share(ofZoomed, zoomed)} of this view`;
  matched.textContent = active ? `Matched ${bound}${share(ofAll, root)} of all${inView}` : '';
}

/** @type {(event: Event) => Frame | undefined} */
function frameAt(event) {
  const element = /** @type {Element} */ (event.target).closest('.frame');
  return allFrames.find((frame) => frame.element === element);
}

/** @param {Frame} [frame] */
function showDetails(frame) {
  byId('details').textContent =
      frame?.element.firstElementChild?.textContent?.replaceAll('\n', ' \u00b7 ') ??
      'Click a frame to zoom in; Esc goes back.';
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const find = event.key === 'f' && (event.ctrlKey || event.metaKey);
  if (find || (event.key === '/' && event.target !== searchBox)) {
    event.preventDefault();
    searchBox.focus({preventScroll: true});
    searchBox.select();
  } else if (event.key === 'Escape') {
    const target = searchBox.value === '' ? root : zoomed;
    searchBox.value = '';
    zoom(target);
  }
}

addControls();
showDetails();
graph.addEventListener('click', (event) => zoom(frameAt(event) ?? zoomed));
graph.addEventListener('mouseover', (event) => showDetails(frameAt(event)));
graph.addEventListener('mouseleave', () => showDetails());
reset.addEventListener('click', () => zoom(root));
searchBox.addEventListener('input', search);
window.addEventListener('keydown', onKey);
window.addEventListener('scroll', keepHeaderInSight);
// A tall graph opens at its root.
if (!inverted) window.addEventListener('load', () => scrollDown(page.scrollHeight));

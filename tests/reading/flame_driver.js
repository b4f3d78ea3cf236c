// Added to a flame graph by flame_test.cpp. It acts as a user would, and leaves what it saw in the
// page, where --dump-dom shows it.
'use strict';

window.addEventListener('load', () => {
  /** @type {string[]} */
  const seen = [];
  /** @type {(name: string) => SVGSVGElement} The first frame of that name. */
  const frame = (name) =>
      [...document.querySelectorAll('.frame')].find((f) => f.lastChild.textContent === name);
  /** @type {(name: string) => string} Its left edge and width in per cent, as laid out. */
  const place = (name) => {
    if (getComputedStyle(frame(name)).display === 'none') return `${name} hidden`;
    const [all, box] = ['all', name].map((n) => frame(n).children[1].getBoundingClientRect());
    const percent = (pixels) => Math.round(100 * pixels / all.width);
    return `${name} ${percent(box.left - all.left)}+${percent(box.width)}`;
  };
  /** @type {(type: string, name: string) => void} Aims at the screen, not at the element. */
  const mouse = (type, name) => {
    const box = frame(name).children[1].getBoundingClientRect();
    document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2)
        .dispatchEvent(new MouseEvent(type, {bubbles: true}));
  };
  /** @type {(key: string) => void} */
  const press = (key) => window.dispatchEvent(new KeyboardEvent('keydown', {key}));
  /** @type {(text: string) => void} */
  const search = (text) => {
    const box = document.querySelector('#search');
    box.value = text;
    box.dispatchEvent(new Event('input'));
    seen.push(`search ${text}: ${document.querySelector('#matched').textContent}`);
  };
  /** @type {(step: string) => void} */
  const look = (step) => seen.push(`${step}: ${['main', 'fetch', 'parse', 'lex'].map(place)}`);

  look('start');
  const header = document.querySelector('#header').getBoundingClientRect();
  seen.push(`scrolled: ${window.scrollY > 0}, header at ${Math.round(header.top)}`);
  mouse('mouseover', 'main');
  seen.push(`hover: ${document.querySelector('#details').textContent}`);
  search('^parse$');
  search('LEX');
  search('lex|fetch');
  search('(');
  mouse('click', 'parse');
  look('zoom');
  search('lex');
  press('Escape');
  look('first escape');
  press('Escape');
  look('second escape');
  mouse('click', 'fetch');
  document.querySelector('#reset').click();
  look('reset');
  press('/');
  seen.push(`focus: ${document.activeElement.id}`);
  seen.push(`scripts: ${document.querySelectorAll('script').length}`);
  document.documentElement.replaceChildren(`\n${seen.join('\n')}\n`);
});

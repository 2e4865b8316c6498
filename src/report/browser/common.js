// What the charts share. A user's text only ever goes into textContent.

const data = JSON.parse(document.getElementById('data').textContent);
const repaints = [];

function make(tag, attributes = {}, ...children) {
  const isSvg = ['svg', 'line', 'circle', 'path', 'text', 'g', 'title'].includes(tag);
  const element = isSvg ? document.createElementNS('http://www.w3.org/2000/svg', tag) :
                          document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function makeButton(label, action, attributes = {}) {
  const button = make('button', {type: 'button', ...attributes}, label);
  button.addEventListener('click', action);
  return button;
}

// Adds a section before the first of these that the page has.
function addSection(id, title, before, ...controls) {
  const section =
      make('section', {id}, make('div', {class: 'bar'}, make('h2', {}, title), ...controls));
  document.querySelector(`${before}, .machine`).before(section);
  return section;
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

function regionColour(region, lightness = 'var(--region-light)') {
  return `hsl(${(region.place * 137.5 + 205) % 360} 55% ${lightness})`;
}

// Each is a size, its name, and the least value that it is used for if that is not the size.
const scales = {
  s: [[1, 's'], [1e-3, 'ms'], [1e-6, 'µs'], [1e-9, 'ns']],
  J: [[3.6e6, 'kWh'], [1e3, 'kJ', 1e4], [1, 'J'], [1e-3, 'mJ'], [1e-6, 'µJ']],
  W: [[1e3, 'kW', 1e4], [1, 'W'], [1e-3, 'mW']],
  '%': [[1e-2, '%']],
};

function scaleFor(size, unit) {
  return scales[unit].find(([own, , from = own]) => size >= from || (size === 0 && own === 1)) ??
      scales[unit].at(-1);
}

function figure(value, unit, uncertainty = null, percentDecimals = 2) {
  if (value === null) return 'n/a';
  const [size, name] = unit === 's' && value >= 7200 ?
      [3600, 'h'] :
      scaleFor(Math.max(Math.abs(value), uncertainty), unit);
  if (!(uncertainty > 0))
    return `${
        Number(
            unit === '%' ? (value / size).toFixed(percentDecimals) :
                           (value / size).toPrecision(4))} ${name}`;
  const decimals = Math.min(6, Math.max(0, 1 - Math.floor(Math.log10(uncertainty / size))));
  return `${(value / size).toFixed(decimals)} ± ${(uncertainty / size).toFixed(decimals)} ${name}`;
}

// Round values between two, as [value, label]. Long times are counted in minutes or hours.
function ticks(low, high, count, unit) {
  const rough = (high - low) / count;
  const [size, name] = unit === 's' && rough >= 1800 ? [3600, 'h'] :
      unit === 's' && rough >= 120                   ? [60, 'min'] :
                                                       scaleFor(Math.max(-low, high), unit);
  const power = 10 ** Math.floor(Math.log10(rough / size));
  const step = power * [1, 2, 5, 10].find(factor => factor * power * size >= rough);
  const found = [];
  for (let i = Math.ceil(low / size / step); i * step * size <= high && found.length <= count + 1;
       i++)
    found.push([i * step * size, `${Number((i * step).toPrecision(12))} ${name}`]);
  return found;
}

// Links rows that come parents first, each with its depth.
function linkTree(items) {
  const root = {children: [], depth: -1};
  const open = [root];
  for (const item of items) {
    open.length = Math.min(open.length, item.depth + 1);
    Object.assign(item, {children: [], parent: open.at(-1)});
    item.parent.children.push(item);
    open.push(item);
  }
  return root;
}

const regionRows = document.querySelectorAll('.regions tbody tr');
const regions = data.regions.map(([depth, seconds, joules, uncertainty, ...ranks], place) => ({
                                   name: regionRows[place].cells[0].textContent,
                                   place,
                                   depth,
                                   seconds,
                                   joules,
                                   uncertainty,
                                   ranks
                                 }));

function setUpTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const button = makeButton(
      'Dark', () => show(!document.documentElement.classList.contains('dark')), {id: 'theme'});
  function show(dark) {
    document.documentElement.classList.toggle('dark', dark);
    button.setAttribute('aria-pressed', dark);
    repaints.forEach(repaint => repaint());
  }
  document.querySelector('header').append(button);
  system.addEventListener('change', () => show(system.matches));
  show(system.matches);
}

// The total is the first row of the channels.
function showTotalInSummary() {
  const cells = document.querySelector('.channels tbody tr')?.cells;
  if (!cells) return;
  const flags = make('td', {}, data.joules.flags.join(', '));
  document.querySelector('.summary tr')
      .after(
          make('tr', {}, make('td', {class: 't'}, 'energy'), cells[1].cloneNode(true), flags),
          make('tr', {}, make('td', {class: 't'}, 'mean power'), cells[2].cloneNode(true)));
}

setUpTheme();
showTotalInSummary();
addEventListener('resize', () => repaints.forEach(repaint => repaint()));

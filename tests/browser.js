// Appended to a report by test_browser.c. `errors` holds what the page has thrown.

const $ = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const named = (selector, text) =>
    all(selector).find(element => element.textContent.startsWith(text));
const press = key =>
    document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));

function expect(condition, what) {
  if (!condition) throw new Error(what);
}

function useTimeline() {
  const canvas = $('#timeline canvas'), span = () => canvas.dataset.until - canvas.dataset.from;
  const whole = span(), picture = canvas.toDataURL();
  canvas.focus();
  press('+');
  expect(Math.abs(span() / whole - 0.5) < 1e-9 && canvas.toDataURL() !== picture, 'plus zooms');
  const from = Number(canvas.dataset.from);
  press('ArrowRight');
  expect(canvas.dataset.from > from, 'the arrow moves');
  expect(
      /gpu:0 \d+(\.\d+)? ± /.test($('#timeline .readout').textContent), 'the power is read out');
  press('0');
  expect(span() === whole, '0 shows all');
}

function useFlames() {
  const width = name => parseFloat(named('.flames button', name).style.width);
  const inJoules = width('multiply');
  named('#flame .bar button', 'Time').click();
  expect(width('multiply') < 0.8 * inJoules, 'hot work is wider in joules');
  named('.flames button', 'total').focus();
  ['ArrowDown', 'ArrowRight', 'ArrowDown', 'ArrowRight'].forEach(press);
  expect(document.activeElement.textContent.startsWith('iterate'), 'arrows walk the tree');
  document.activeElement.click();
  expect(width('iterate') === 100 && !named('.flames button', 'assemble'), 'a flame zooms');
  press('Escape');
  expect(width('iterate') < 100, 'Esc goes back');
}

function useTree() {
  const order = () =>
      all('.regions tbody tr:not([hidden])').map(row => row.cells[0].textContent).join();
  named('.regions th button', 'energy').click();
  expect(
      order() ===
          'solve,iterate,multiply,precondition,assemble,checkpoint,read mesh,[outside regions]',
      `sorted: ${order()}`);
  named('.regions td button', 'solve').click();
  named('.regions th button', 'energy').click();
  expect(order() === '[outside regions],read mesh,solve', `folded and reversed: ${order()}`);
}

function run() {
  useTimeline();
  useFlames();
  useTree();
  const background = () => getComputedStyle(document.body).backgroundColor, before = background();
  $('#theme').click();
  expect(background() !== before, 'the theme changes');
  expect(named('.machine td', 'kernel'), 'the machine is described');
}

function search(text) {
  $('#stacks input').value = text;
  $('#stacks input').dispatchEvent(new Event('input'));
  return $('#stacks .note').textContent;
}

function profile() {
  const flame = name => named('#stacks .flames button', name);
  const has = (name, part) => Math.abs(parseFloat(flame(name).style.width) - 100 * part) < 0.01;
  expect(has('multiply', 600 / 1200) && has('[idle', 40 / 1200), 'flames are as wide as joules');
  expect(search('COPY') === '1 found, with their callees 25 %', 'a search sums both callers');
  expect(search('o').endsWith(' 95 %'), 'a stack counts once');
  search('spin');
  expect(flame('spin').style.background !== flame('solve').style.background, 'it is marked');
  named('#stacks .bar button', 'Inverted').click();
  expect(has('copy', 300 / 1200) && flame('copy').style.top === '23px', 'callees come first');
  flame('copy').click();
  expect(has('solve', 1 / 3) && has('main', 2 / 3), 'its callers divide it');
  flame('copy').dispatchEvent(new Event('pointerenter'));
  expect(/in all stacks: 300 ± 10 J/.test($('#stacks .readout').textContent), 'the ± is given');
  press('Escape');
  named('#stacks .bar button', 'Time').click();
  expect(has('spin', 4 / 11) && !flame('[idle'), 'time is CPU time');
}

function huge() {
  const flames = () => all('#stacks .flames button');
  const joules = data.stacks.frames.reduce((sum, value, i) => sum + (i % 4 === 3 ? value : 0), 0);
  expect(Math.abs(joules / data.joules.value - 1) < 1e-3, 'what is left out is summed');
  expect(!$('img') && named('#stacks .flames button', '[smaller calls]'), 'and is drawn');
  for (let i = 0; i < 3; i++) $('#stacks .cut').click();
  expect(flames().length < 200, 'a recursion is drawn a part at a time');
  press('Escape');
  expect(/^1 found/.test(search('recurse')), 'it can be searched');
  named('#stacks .bar button', 'Inverted').click();
  expect(flames().length > 3 && flames().length < 5000, 'and inverted');
}

function bench() {
  expect(all('#intervals circle').length === 6, 'each command and difference has an interval');
  expect(all('.waveform svg .band').length === 2 && !$('.waveform pre'), 'waveforms are drawn');
}

function job() {
  expect(/\d % imbalance/.test($('#ranks').textContent), 'imbalance is shown');
}

function unevenRanks() {
  const labels = all('#ranks .label').map(label => label.textContent).sort().join();
  expect(labels === 'step,step/solve', `the rows are ${labels}`);
  const whisker = $('#ranks path.mark'), {x, y, width, height} = whisker.getBBox();
  expect(
      !whisker.isPointInFill(new DOMPoint(x + 0.95 * width, y + 0.8 * height)),
      'a whisker is a line, and not a wedge');
}

function comparison() {
  expect(all('#intervals circle').length > 4 && $('.verdict'), 'changes and the verdict are shown');
}

function kernels() {
  const canvas = $('#timeline canvas');
  canvas.focus();
  press('0');
  expect(/gpu:0 stream 7: other/.test($('#timeline .readout').textContent), 'streams are read out');
  expect(named('#timeline .key', 'matrix product'), 'kinds have a key');
  named('.kernels td button', '[3 kernels').click();
  expect(named('.kernels td', 'norm').parentElement.hidden, 'a group folds');
  expect(named('.regions td', 'layer').parentElement.hidden, 'deeper regions begin folded');
}

function outliers() {
  const [energy, time] = all('#intervals svg');
  const reach = svg => Math.max(
      ...[...svg.querySelectorAll('.grid + text')].map(tick => parseFloat(tick.textContent)));
  expect(reach(energy) <= 30 && reach(time) <= 30, 'the axes suit the other rows');
  expect(energy.textContent.includes('not resolved'), 'noise is called so');
  expect(time.textContent.includes('99999900 %'), 'a large change keeps its figure');
}

function hostile() {
  expect(!$('img') && !$('main b') && named('.regions td', '<\/script><img'), 'names are text');
  all('button').forEach(button => button.click());
  expect(
      !all('svg, .flames').some(part => part.outerHTML.includes('NaN')), 'nothing is drawn at NaN');
}

function play(scenario) {
  try {
    scenario();
    expect(errors.length === 0, errors.join());
    expect(!$('[src], [href]'), 'nothing is loaded');
    document.body.dataset.outcome = 'passed';
  } catch (error) {
    document.body.dataset.outcome = `${error.message} ${errors.join()}`;
  }
}

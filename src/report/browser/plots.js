// Intervals for commands, changes and ranks, and waveforms.

const plot = {
  width: 1000,
  left: 230,
  right: 840,
  rowHeight: 24,
  mostRows: 40,
  // A change that reaches further than this, as a fraction, would flatten all the others.
  widestChange: 3
};

// Commands and paths differ at their ends as often as at their starts, so the middle gives way.
function shorten(label) {
  const letters = [...label];
  return letters.length > 34 ? [...letters.slice(0, 13), '…', ...letters.slice(-20)].join('') :
                               label;
}

// Each row has a label, a value, its low and high ends, and a text. It may have a colour.
// One that is `offScale` is cut off at the ends of the axis, and does not widen it.
function plotIntervals(title, unit, rows) {
  rows = rows.filter(row => row.value !== null).slice(0, plot.mostRows);
  const scaled = rows.filter(row => !row.offScale), isCut = scaled.length < rows.length;
  const low = Math.min(0, ...scaled.map(row => row.low)),
        high = Math.max(low + 1e-9, isCut ? 0.1 : 0, ...scaled.map(row => row.high));
  const x = value =>
      plot.left + (plot.right - plot.left) * Math.min(Math.max((value - low) / (high - low), 0), 1);
  const bottom = rows.length * plot.rowHeight;
  const svg =
      make('svg', {viewBox: `0 0 ${plot.width} ${bottom + 20}`, role: 'img', 'aria-label': title});
  for (const [value, label] of ticks(low, high, 7, unit))
    svg.append(
        make(
            'line', {class: value === 0 ? 'zero' : 'grid', x1: x(value), x2: x(value), y2: bottom}),
        make('text', {x: x(value), y: bottom + 15, 'text-anchor': 'middle'}, label));
  const marksOf = (row, y) =>
      [make('path', {
         class: 'mark',
         d: `M${x(row.low)} ${y - 5}v10M${x(row.low)} ${y}H${x(row.high)}` +
             (row.high > high ? 'm0 -4l7 4l-7 4z' : 'm0 -5v10')
       }),
       make('circle', {class: 'mark', cx: x(row.value), cy: y, r: row.value > high ? 0 : 3})];
  rows.forEach((row, i) => {
    const y = (i + 0.5) * plot.rowHeight;
    svg.append(make(
        'g', {style: `--mark: var(--${row.colour ?? 'accent'})`}, make('title', {}, row.label),
        make('text', {class: 'label', y: y + 4}, shorten(row.label)),
        ...(row.isNoise ? [] : marksOf(row, y)),
        make('text', {x: plot.right + 16, y: y + 4}, row.text)));
  });
  return rows.length > 0 ? [make('h3', {}, title), svg] : [];
}

function intervalOf(label, {value, uncertainty}, unit) {
  const row = {
    label,
    value,
    low: value - uncertainty,
    high: value + uncertainty,
    text: figure(value, unit, uncertainty)
  };
  if (unit !== '%') return row;
  // As in the tables: the ± of a ratio means little once it is a third of the ratio.
  row.isNoise = uncertainty > Math.max(0.5, (1 + value) / 3);
  row.offScale = row.isNoise || row.high > plot.widestChange;
  if (row.isNoise) row.text = 'not resolved';
  row.colour = uncertainty === null || (uncertainty === 0 && Math.abs(value) <= 0.01) ? 'soft' :
      row.low > 0                                                                     ? 'more' :
      row.high < 0                                                                    ? 'less' :
                                                                                        'soft';
  return row;
}

function plotEach(things, figures) {
  return figures.flatMap(
      ([title, key, unit]) => plotIntervals(
          title, unit,
          things.filter(thing => thing[key])
              .map(thing => intervalOf(thing.name, thing[key], unit))));
}

function plotWaveform({name, watts, uncertainty, bin_seconds}) {
  const length = watts.length * bin_seconds, left = 60, bottom = 200;
  const highest = 1.25 * Math.max(1e-3, ...watts);
  const x = time => left + (plot.width - left - 30) * time / length;
  const y = power => bottom - (bottom - 8) * Math.min(Math.max(power / highest, 0), 1);
  const points = side => watts.map(
      (power, bin) => `${x((bin + 0.5) * bin_seconds)} ${y(power + side * uncertainty[bin])}`);
  const svg = make('svg', {
    viewBox: `0 0 ${plot.width} ${bottom + 20}`,
    role: 'img',
    'aria-label': `Power inside a call of ${name}`
  });
  for (const [power, label] of ticks(0, highest, 5, 'W'))
    svg.append(
        make('line', {class: 'grid', x1: left, x2: x(length), y1: y(power), y2: y(power)}),
        make('text', {x: left - 6, y: y(power) + 4, 'text-anchor': 'end'}, label));
  for (const [time, label] of ticks(0, length, 10, 's'))
    svg.append(make('text', {x: x(time), y: bottom + 16, 'text-anchor': 'middle'}, label));
  svg.append(
      make('path', {class: 'band', d: `M${[...points(1), ...points(-1).reverse()].join('L')}Z`}),
      make('path', {class: 'line', d: `M${points(0).join('L')}`}));
  return svg;
}

function plotRanks() {
  const waiting = ({ranks: [, mean, most]}) => most - mean, parents = [];
  const rows =
      regions
          .map(({name, depth, ranks}) => {
            parents.splice(depth, Infinity, name);
            return {path: parents.join('/'), ranks};
          })
          .filter(({ranks}) => ranks.length > 0)
          .sort((a, b) => waiting(b) - waiting(a))
          .map(({path, ranks: [low, value, high]}) => ({
                 label: path,
                 low,
                 value,
                 high,
                 text: value > 0 ? `${(100 * (high / value - 1)).toFixed(1)} % imbalance` : ''
               }));
  addSection('ranks', 'rank imbalance', '#flame')
      .append(...plotIntervals(
          'The least, mean and most time that a rank spent. The largest differences come first.',
          's', rows));
}

if (data.benchmarks)
  addSection('intervals', 'with 95 % intervals', '.note').append(...plotEach(data.benchmarks, [
    ['Energy per run', 'joules', 'J'], ['Time per run', 'seconds', 's'],
    ['Energy against the first', 'energy_change', '%'],
    ['Time against the first', 'time_change', '%']
  ]));
if (data.changes)
  addSection('intervals', 'with 95 % intervals', '.note').append(...plotEach(data.changes, [
    ['Change of energy', 'energy_change', '%'], ['Change of time', 'time_change', '%']
  ]));
if (regions.some(({ranks}) => ranks.length > 0)) plotRanks();
document.querySelectorAll('.waveform pre').forEach((text, i) => {
  const section = text.parentElement;
  text.replaceWith(plotWaveform(data.waveforms[i]));
  section.append(section.previousElementSibling);
});

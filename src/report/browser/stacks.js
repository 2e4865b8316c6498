// The flame graph of a sampled profile, which can be searched and inverted.

// A function, as seen from the calls that end in it. Its callers are found when it is first drawn.
class Callers {
  // Each stack is the frame in which it ends, and the frame up to which it has been followed.
  constructor(parent, called, stacks) {
    Object.assign(this, called, {parent, stacks, depth: parent ? parent.depth + 1 : -1});
    for (const metric of ['seconds', 'joules'])
      this[metric] = stacks.reduce((sum, [leaf]) => sum + leaf.own[metric], 0);
  }

  get children() {
    if (this.found) return this.found;
    const groups = new Map();
    for (const [leaf, reached] of this.stacks) {
      const next = reached ? reached.parent : leaf;
      if (!next.parent) continue;
      if (!groups.has(next.called)) groups.set(next.called, []);
      groups.get(next.called).push([leaf, next]);
    }
    return this.found = [...groups].map(
               ([called, stacks]) =>
                   new Callers(this, {name: called.name, place: called.place, called}, stacks));
  }
}

function readStacks({names, own, frames}) {
  const functions = [], modules = new Map();
  for (let i = 0; i < names.length; i += 2) {
    const module = names[i + 1];
    if (!modules.has(module)) modules.set(module, modules.size);
    functions.push(
        {name: names[i], module, place: modules.get(module), own: own[i], uncertainty: own[i + 1]});
  }
  functions.push({name: '[smaller calls]', module: '', place: modules.size, own: null});
  const all = [{name: 'total', depth: -1, children: [], seconds: 0, joules: 0}];
  for (let i = 0; i < frames.length; i += 4) {
    const parent = all[frames[i]], called = functions[frames[i + 1]];
    const own = {seconds: frames[i + 2], joules: frames[i + 3]};
    const {name, place} = called, depth = parent.depth + 1;
    all.push({name, place, called, parent, own, ...own, depth, children: []});
    parent.children.push(all.at(-1));
  }
  for (const frame of all.slice(1).reverse()) {
    frame.parent.seconds += frame.seconds;
    frame.parent.joules += frame.joules;
  }
  return {root: all[0], frames: all.slice(1), functions};
}

class StackFlames extends Flames {
  constructor({root, frames, functions}) {
    super(root);
    Object.assign(this, {frames, functions, upright: root, matches: new Set()});
    this.found = make('span', {class: 'note', 'aria-live': 'polite'});
    this.search =
        make('input', {type: 'search', placeholder: 'Search', 'aria-label': 'Search functions'});
    this.search.addEventListener('input', () => this.paint());
    this.inverter = makeButton('Inverted', () => this.invert(), {'aria-pressed': false});
    this.inverter.hidden = !frames.some(frame => frame.depth > 0);
    this.show(
        'stacks', 'functions as a flame graph', '.functions',
        'Colours are modules, and time is CPU time. Inverted, each function has its callers below it. A single stack has no ±, and a narrow one rests on few samples.',
        this.found, this.search, this.inverter);
  }

  invert() {
    const stacks = this.frames.filter(frame => frame.own.seconds + frame.own.joules > 0);
    this.inverted ??= new Callers(null, {name: 'total'}, stacks.map(frame => [frame, null]));
    this.top = this.root = this.root === this.upright ? this.inverted : this.upright;
    this.inverter.setAttribute('aria-pressed', this.root === this.inverted);
    this.paint();
  }

  // Stacks have no order of their own, so the widest comes first.
  childrenOf(item) {
    return item.children.sort((a, b) => b[this.metric] - a[this.metric]);
  }

  percent(part) {
    return figure(part / this.upright[this.metric] || 0, '%', null, 1);
  }

  amount(item) {
    return item.called           ? this.percent(item[this.metric]) :
        this.metric === 'joules' ? figure(data.joules.value, 'J', data.joules.uncertainty) :
                                   figure(item.seconds, 's');
  }

  describe(item) {
    if (!item.called) return `total: ${this.amount(item)}`;
    const {name, module, own, uncertainty} = item.called;
    const hasEnergy = this.root.joules > 0, unit = hasEnergy ? 'J' : 's';
    const rough = (value, unit) => figure(Number(value.toPrecision(2)), unit);
    const itself = uncertainty >= own ? `under ${rough(own + uncertainty, unit)}` :
                                        figure(own, unit, uncertainty);
    return `${name}${module ? ` (${module})` : ''}: about ${
        hasEnergy ? `${rough(item.joules, 'J')} and ` : ''}${rough(item.seconds, 's')} here.${
        own > 0 ? ` Its own code, in all stacks: ${itself}.` : ''}`;
  }

  colourOf(item) {
    return this.matches.has(item.called) ? 'var(--match)' :
        this.search.value                ? 'var(--rule)' :
                                           super.colourOf(item);
  }

  // A stack counts once, however many of its functions match.
  paint() {
    const wanted = this.search.value.toLowerCase();
    this.matches = new Set(this.functions.filter(
        ({name, module}) => wanted && `${name}\n${module}`.toLowerCase().includes(wanted)));
    let sum = 0;
    for (const frame of this.frames) {
      frame.isFound = frame.parent.isFound || this.matches.has(frame.called);
      sum += frame.isFound ? frame.own[this.metric] : 0;
    }
    this.found.textContent =
        wanted ? `${this.matches.size} found, with their callees ${this.percent(sum)}` : '';
    super.paint();
  }
}

if (data.stacks) {
  const stacks = readStacks(data.stacks);
  if (stacks.root.seconds + stacks.root.joules > 0) new StackFlames(stacks);
}

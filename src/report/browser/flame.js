// The call tree as a flame graph, by time or by joules.

class Flames {
  static rowHeight = 23;
  static narrowest = 0.002;
  // Rows below and above the one that is zoomed to. A recursion can be thousands of calls deep.
  static deepest = 64;
  static mostAbove = 32;

  constructor(root) {
    this.root = root;
    this.top = this.chosen = this.root;
    this.box = make('div', {class: 'flames', role: 'group', 'aria-label': 'Flame graph'});
    this.readout = make('p', {class: 'readout', 'aria-live': 'polite'});
    this.switches = {
      seconds: makeButton('Time', () => this.weighBy('seconds')),
      joules: makeButton('Joules', () => this.weighBy('joules'))
    };
    this.switches.joules.hidden = !root.children.some(child => child.joules > 0);
    this.box.addEventListener('keydown', event => this.pressKey(event));
  }

  show(id, title, before, hint, ...controls) {
    addSection(id, title, before, ...controls, this.switches.seconds, this.switches.joules)
        .append(
            this.box, this.readout,
            make(
                'p', {class: 'hint'},
                `Click or press Enter to zoom, and Esc to go back. Arrows move. ${hint}`));
    this.weighBy(this.switches.joules.hidden ? 'seconds' : 'joules');
  }

  weighBy(metric) {
    this.metric = metric;
    for (const [name, button] of Object.entries(this.switches))
      button.setAttribute('aria-pressed', name === metric);
    this.paint();
  }

  amount(item) {
    return this.metric === 'seconds' ? figure(item.seconds, 's') :
                                       figure(item.joules, 'J', item.uncertainty);
  }

  describe(item) {
    return `${item.name}: ${figure(item.seconds, 's')}, ${
        figure(item.joules, 'J', item.uncertainty)}`;
  }

  colourOf(item) {
    return item.parent ? regionColour(item) : 'var(--rule)';
  }

  childrenOf(item) {
    return item.children;
  }

  addFlame(item, left, width) {
    const row = item.depth - this.firstDepth;
    const button = makeButton(`${item.name}  ${this.amount(item)}`, () => this.zoomTo(item), {
      tabindex: item === this.chosen ? 0 : -1,
      style: `left: ${100 * left}%; width: ${100 * width}%; top: ${
          row * Flames.rowHeight}px; background: ${this.colourOf(item)}`,
    });
    const describe = () => this.readout.textContent = this.describe(item);
    button.addEventListener('pointerenter', describe);
    button.addEventListener('focus', describe);
    this.buttons.set(item, button);
    this.box.append(button);
    this.rows = Math.max(this.rows, row + 1);
  }

  // Threads can give the children more time than their parent had, and then they share its width.
  addTree(item, left, width) {
    this.addFlame(item, left, width);
    if (item.depth - this.top.depth >= Flames.deepest) {
      this.buttons.get(item).classList.toggle('cut', item.children.length > 0);
      return;
    }
    const whole = Math.max(
        item[this.metric], item.children.reduce((sum, child) => sum + child[this.metric], 0));
    for (const child of this.childrenOf(item)) {
      const own = width * child[this.metric] / whole;
      if (own >= Flames.narrowest) this.addTree(child, left, own);
      left += own;
    }
  }

  paint() {
    this.buttons = new Map();
    this.rows = 0;
    this.chosen = this.top;
    this.box.replaceChildren();
    this.firstDepth = Math.max(-1, this.top.depth - Flames.mostAbove);
    for (let item = this.top.parent; item?.depth >= this.firstDepth; item = item.parent)
      this.addFlame(item, 0, 1);
    this.addTree(this.top, 0, 1);
    this.box.style.height = `${this.rows * Flames.rowHeight}px`;
  }

  zoomTo(item) {
    this.top = item;
    this.paint();
    this.buttons.get(item).focus();
  }

  pressKey(event) {
    const shown = items => items.filter(item => this.buttons.has(item));
    const siblings = shown(this.chosen.parent?.children ?? []),
          place = siblings.indexOf(this.chosen);
    const moves = {
      ArrowUp: shown([this.chosen.parent])[0],
      ArrowDown: shown(this.chosen.children)[0],
      ArrowLeft: siblings[place - 1],
      ArrowRight: siblings[place + 1]
    };
    if (event.key === 'Escape') this.zoomTo(this.root);
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.buttons.get(this.chosen).tabIndex = -1;
    this.chosen = moves[event.key] ?? this.chosen;
    Object.assign(this.buttons.get(this.chosen), {tabIndex: 0}).focus();
  }
}

if (regions.length > 0) {
  const root = Object.assign(linkTree(regions), {
    name: 'total',
    place: -1,
    seconds: data.seconds * Math.max(data.ranks, 1),
    joules: data.joules.value,
    uncertainty: data.joules.uncertainty
  });
  new Flames(root).show(
      'flame', 'flame graph', '.regions', 'Where threads overlap, joules are their shares.');
}

// Power over time for each channel, and beneath it the GPUs' streams and the regions, on one axis.

class Timeline {
  static gutter = 130;
  static channelHeight = 124;
  static regionHeight = 19;
  static regionsAtFirst = 16;
  static streamsAtFirst = 8;
  static kindHeight = 8;

  constructor(curves, streams) {
    const busy = ({curves}) => curves.flatMap(curve => curve.seconds).reduce((a, b) => a + b, 0);
    this.streams = streams.sort((a, b) => busy(b) - busy(a));
    this.channels = new Map();
    for (const curve of curves.filter(curve => curve.kind !== 'region'))
      this.channels.set(curve.channel, {...this.channels.get(curve.channel), [curve.kind]: curve});
    this.regions =
        curves.filter(curve => curve.kind === 'region').sort((a, b) => a.region - b.region);
    this.showsAll = false;
    this.pointer = this.dragStart = null;

    this.canvas = make('canvas', {
      tabindex: 0,
      role: 'application',
      'aria-label': 'Timeline. Plus and minus zoom, the arrows move, and 0 shows all.'
    });
    this.readout = make('p', {class: 'readout', 'aria-live': 'polite'});
    this.addToPage(curves);
    this.listen();
    this.show(0, data.seconds);
    repaints.push(() => this.paint());
  }

  addToPage(curves) {
    const keys =
        [
          ['power', '━', 'accent', 'reconstructed, with its 95 % band'],
          ['readings', '●', 'reading', 'readings'], ['counter', '─', 'reading', 'counter'],
          ['averages', '●', 'average', 'averaged readings']
        ].filter(([kind]) => curves.some(curve => curve.kind === kind))
            .concat([
              ...new Set(this.streams.flatMap(({curves}) => curves.map(({kind}) => kind)))
            ].map(kind => [kind, '■', kind.replace(' ', '-'), kind]))
            .map(
                ([, sign, name, label]) => make(
                    'span', {class: 'key', 'data-sign': sign, style: `--sign: var(--${name})`},
                    label));
    const all = makeButton('All rows', () => {
      all.setAttribute('aria-pressed', this.showsAll = !this.showsAll);
      this.paint();
    }, {'aria-pressed': false});
    all.hidden =
        this.rows().length === this.channels.size + this.streams.length + this.regions.length;
    const hints = ['Drag or press + to zoom, ← → to move, 0 to show all.'];
    if ([...curves, ...this.streams.flatMap(stream => stream.curves)].some(({grain}) => grain > 0))
      hints.push(
          'Close moments are merged: power keeps its extremes as a pale band, and a region or a stream is paler the less of the time it ran.');
    if (data.history.lacks_regions) hints.push('Not every region is followed here.');
    if (data.gpu_history?.lacks_streams) hints.push('Not every stream is followed here.');
    addSection(
        'timeline', this.channels.size > 0 ? 'power over time' : 'regions over time',
        '.channels, .regions, .kinds, .kernels', ...keys, all,
        makeButton('−', () => this.zoom(2), {'aria-label': 'Zoom out'}),
        makeButton('+', () => this.zoom(0.5), {'aria-label': 'Zoom in'}),
        makeButton('Reset', () => this.show(0, data.seconds)))
        .append(this.canvas, this.readout, make('p', {class: 'hint'}, hints.join(' ')));
  }

  rows() {
    const inTotal = [...this.channels].filter(([name]) => !data.beside_total.includes(name));
    const channels = this.showsAll || inTotal.length === 0 ? [...this.channels] : inTotal;
    const longest =
        new Set([...this.regions]
                    .sort((a, b) => regions[b.region].seconds - regions[a.region].seconds)
                    .slice(0, Timeline.regionsAtFirst));
    let top = 0;
    return [
      ...channels.map(([name, curves]) => ({name, curves, height: Timeline.channelHeight})),
      ...this.streams.slice(0, this.showsAll ? Infinity : Timeline.streamsAtFirst)
          .map(stream => ({
                 name: `${stream.channel} stream ${stream.number}`,
                 stream,
                 height:
                     Math.max(Timeline.regionHeight, 6 + Timeline.kindHeight * stream.curves.length)
               })),
      ...this.regions.filter(curve => this.showsAll || longest.has(curve))
          .map(curve => ({region: regions[curve.region], curve, height: Timeline.regionHeight})),
    ].map(row => ({...row, top: (top += row.height) - row.height}));
  }

  show(from, until) {
    const length = Math.min(data.seconds, Math.max(until - from, 1e-5));
    this.from = Math.min(Math.max(from, 0), data.seconds - length);
    this.until = this.from + length;
    Object.assign(this.canvas.dataset, {from: this.from, until: this.until});
    this.paint();
  }

  zoom(factor, around = (this.from + this.until) / 2) {
    this.show(around - factor * (around - this.from), around + factor * (this.until - around));
  }

  x(time) {
    const x = Timeline.gutter +
        (time - this.from) / (this.until - this.from) * (this.width - Timeline.gutter);
    return Math.min(Math.max(x, -1e5), 1e5);
  }

  timeAt(event) {
    const part = (event.offsetX - Timeline.gutter) / (this.width - Timeline.gutter);
    return this.from + Math.min(Math.max(part, 0), 1) * (this.until - this.from);
  }

  pressKey(event) {
    const step = (this.until - this.from) / 10;
    const move = by => () => this.show(this.from + by, this.until + by);
    const zoomIn = () => this.zoom(0.5), zoomOut = () => this.zoom(2),
          reset = () => this.show(0, data.seconds);
    const action = {
      '+': zoomIn,
      '=': zoomIn,
      '-': zoomOut,
      '0': reset,
      Escape: reset,
      ArrowLeft: move(-step),
      ArrowRight: move(step)
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    this.point((this.from + this.until) / 2);
  }

  listen() {
    const on = (type, handler) => this.canvas.addEventListener(type, handler);
    on('keydown', event => this.pressKey(event));
    on('dblclick', () => this.show(0, data.seconds));
    on('pointerdown', event => this.dragStart = this.timeAt(event));
    on('pointermove', event => this.point(this.timeAt(event)));
    const endDrag = event => {
      const ends = [this.dragStart ?? this.timeAt(event), this.timeAt(event)].sort((a, b) => a - b);
      this.dragStart = this.pointer = null;
      if (this.x(ends[1]) - this.x(ends[0]) > 4) this.show(...ends);
      this.paint();
    };
    on('pointerup', endDrag);
    on('pointerleave', endDrag);
    on('wheel', event => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event));
    });
  }

  point(time) {
    const indexIn = curve =>
        curve?.start.findIndex((start, i) => start <= time && time <= curve.end[i]) ?? -1;
    const parts = [`At ${Number(time.toPrecision(7))} s`];
    for (const {name, curves, region, curve, stream} of this.rows()) {
      const i = indexIn(curves?.power ?? curve);
      const kinds = stream?.curves.filter(own => indexIn(own) >= 0).map(own => own.kind) ?? [];
      if (kinds.length > 0)
        parts.push(`${name}: ${kinds.join(', ')}`);
      else if (curves)
        parts.push(`${name} ${
            i < 0 ? 'n/a' : figure(curves.power.watts[i], 'W', curves.power.uncertainty[i])}`);
      else if (i >= 0)
        parts.push(region.name);
    }
    this.readout.textContent = parts.slice(0, 12).join(' · ');
    this.pointer = time;
    this.paint();
  }

  visible(curve) {
    return curve ? [...curve.start.keys()].filter(
                       i => curve.end[i] >= this.from && curve.start[i] <= this.until) :
                   [];
  }

  // Whole pixels, so that translucent neighbours leave no seams.
  fillSpan(pen, curve, i, top, bottom) {
    const left = Math.round(this.x(curve.start[i]));
    pen.rect(
        left, top, Math.max(1, Math.round(this.x(curve.end[i])) - left), Math.max(bottom - top, 1));
  }

  paintBand(pen, curve, style, alpha, limits) {
    pen.beginPath();
    for (const i of this.visible(curve)) this.fillSpan(pen, curve, i, ...limits(i));
    Object.assign(pen, {fillStyle: colour(style), globalAlpha: alpha}).fill();
  }

  paintSteps(pen, curve, y, style, lineWidth) {
    pen.beginPath();
    for (const i of this.visible(curve)) {
      pen[curve.start[i] - curve.end[i - 1] < 1e-5 ? 'lineTo' : 'moveTo'](
          this.x(curve.start[i]), y(curve.watts[i]));
      pen.lineTo(this.x(curve.end[i]), y(curve.watts[i]));
    }
    Object.assign(pen, {strokeStyle: colour(style), lineWidth, globalAlpha: 1}).stroke();
  }

  paintDots(pen, curve, y, style) {
    const shown = this.visible(curve), radius = shown.length > 400 ? 1.1 : 1.9;
    pen.beginPath();
    for (const i of shown) {
      const x = this.x((curve.start[i] + curve.end[i]) / 2);
      pen.moveTo(x, y(curve.watts[i]));
      pen.arc(x, y(curve.watts[i]), radius, 0, 2 * Math.PI);
    }
    Object.assign(pen, {fillStyle: colour(style), globalAlpha: 0.9}).fill();
  }

  paintChannel(pen, {name, curves, top, height}) {
    const peaks = Object.values(curves).flatMap(
        curve => this.visible(curve).map(i => (curve.max ?? curve.watts)[i]));
    const highest = 1.12 * Math.max(1e-3, ...peaks), {power} = curves;
    const y = watts =>
        top + height - 12 - Math.min(Math.max(watts / highest, 0), 1) * (height - 18);
    Object.assign(pen, {fillStyle: colour('--ink'), textAlign: 'left'})
        .fillText(name, 0, top + height / 2, Timeline.gutter - 58);
    for (const [watts, label] of ticks(0, highest, 4, 'W')) {
      Object.assign(pen, {fillStyle: colour('--soft'), textAlign: 'right'})
          .fillText(label, Timeline.gutter - 6, y(watts));
      Object.assign(pen, {fillStyle: colour('--rule')})
          .fillRect(Timeline.gutter, Math.round(y(watts)), this.width, 1);
    }
    this.clipped(pen, () => {
      for (const [kind, curve] of Object.entries(curves).filter(([, curve]) => curve.max))
        this.paintBand(
            pen, curve, kind === 'power' ? '--accent' : '--reading', 0.14,
            i => [y(curve.max[i]), y(curve.min[i])]);
      this.paintBand(
          pen, power, '--accent', 0.25,
          i =>
              [y(power.watts[i] + power.uncertainty[i]), y(power.watts[i] - power.uncertainty[i])]);
      this.paintSteps(pen, curves.counter, y, '--reading', 1);
      this.paintSteps(pen, power, y, '--accent', 1.5);
      this.paintDots(pen, curves.averages, y, '--average');
      this.paintDots(pen, curves.readings, y, '--reading');
    });
  }

  paintLabel(pen, name, indent, middle) {
    let label = [...name].slice(0, 40);
    while (pen.measureText(label.join('')).width > Timeline.gutter - indent - 8)
      label = [...label.slice(0, -2), '…'];
    Object.assign(pen, {fillStyle: colour('--ink'), textAlign: 'left'})
        .fillText(label.join(''), indent, middle);
  }

  paintBusy(pen, curve, fillStyle, top, height) {
    this.clipped(pen, () => {
      pen.fillStyle = fillStyle;
      for (const i of this.visible(curve)) {
        const left = this.x(curve.start[i]);
        pen.globalAlpha =
            Math.min(1, 0.15 + curve.seconds[i] / Math.max(curve.end[i] - curve.start[i], 1e-6));
        const right = this.x(curve.end[i]), snap = right - left > 2 ? Math.round : Number;
        pen.fillRect(snap(left), top, Math.max(0.5, snap(right) - snap(left)), height);
      }
    });
  }

  paintRegion(pen, {region, curve, top, height}) {
    this.paintLabel(pen, region.name, 8 * Math.min(region.depth, 5), top + height / 2);
    this.paintBusy(pen, curve, regionColour(region, '52%'), top + 2, height - 4);
  }

  // Each kind has a strip of its own, since one pixel usually holds kernels of several.
  paintStream(pen, {name, stream, top, height}) {
    const strip = (height - 6) / stream.curves.length;
    this.paintLabel(pen, name, 0, top + height / 2);
    stream.curves.forEach(
        (curve, i) => this.paintBusy(
            pen, curve, colour(`--${curve.kind.replace(' ', '-')}`), top + 3 + i * strip, strip));
  }

  clipped(pen, paint) {
    pen.save();
    pen.beginPath();
    pen.rect(Timeline.gutter, 0, this.width, this.canvas.height);
    pen.clip();
    paint();
    pen.restore();
  }

  paint() {
    const rows = this.rows(), bottom = rows.at(-1).top + rows.at(-1).height, height = bottom + 22;
    const density = Math.min(devicePixelRatio, 16000 / height);
    this.canvas.style.height = `${height}px`;
    this.width = Math.max(this.canvas.clientWidth, Timeline.gutter + 50);
    Object.assign(this.canvas, {width: this.width * density, height: height * density});
    const pen = Object.assign(
        this.canvas.getContext('2d'), {font: '12px system-ui, sans-serif', textBaseline: 'middle'});
    pen.scale(density, density);
    for (const [time, label] of ticks(this.from, this.until, this.width / 110, 's')) {
      const x = this.x(time);
      Object.assign(pen, {fillStyle: colour('--rule')}).fillRect(Math.round(x), 0, 1, bottom + 4);
      Object
          .assign(
              pen,
              {fillStyle: colour('--soft'), textAlign: x > this.width - 30 ? 'right' : 'center'})
          .fillText(label, x, bottom + 14);
    }
    for (const row of rows)
      (row.curves     ? this.paintChannel :
           row.stream ? this.paintStream :
                        this.paintRegion)
          .call(this, pen, row);
    if (this.pointer !== null) {
      const x = this.x(this.pointer), dragged = this.x(this.dragStart ?? this.pointer) - x;
      Object.assign(pen, {fillStyle: colour('--soft'), globalAlpha: dragged ? 0.25 : 0.8})
          .fillRect(x, 0, dragged || 1, bottom);
    }
  }
}

const streams = data.gpu_history?.streams ?? [];
if (data.history.curves.length + streams.length > 0 && data.seconds > 0)
  new Timeline(data.history.curves, streams);

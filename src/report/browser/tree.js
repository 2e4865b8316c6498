// Makes a table sortable and foldable. Children stay under their parents.

class Tree {
  constructor(table, openLevels) {
    this.body = table.tBodies[0];
    this.headings = [...table.tHead.rows[0].cells];
    const items = [...this.body.rows].map(
        row => ({row, depth: Number(row.cells[0].style.getPropertyValue('--depth'))}));
    items.forEach(item => item.isOpen = item.depth + 1 < openLevels);
    this.root = linkTree(items);
    if (items.some(item => item.children.length > 0)) items.forEach(item => this.addFold(item));
    this.hideFolded(Object.assign(this.root, {isOpen: true, row: {}}));
    this.headings.forEach((heading, column) => {
      if (heading.textContent)
        heading.replaceChildren(makeButton(heading.textContent, () => this.sortBy(column)));
    });
  }

  addFold(item) {
    const cell = item.row.cells[0];
    if (item.children.length === 0) {
      cell.classList.add('leaf');
      return;
    }
    const button = makeButton(cell.textContent, () => {
      button.setAttribute('aria-expanded', item.isOpen = !item.isOpen);
      this.hideFolded(item);
    }, {'aria-expanded': item.isOpen});
    cell.replaceChildren(button);
  }

  hideFolded(item) {
    for (const child of item.children) {
      child.row.hidden = !item.isOpen || item.row.hidden;
      this.hideFolded(child);
    }
  }

  // Figures start with the largest and text with A. What is missing always comes last.
  sortBy(column) {
    const heading = this.headings[column], isText = heading.classList.contains('t');
    const descends = heading.ariaSort ? heading.ariaSort === 'ascending' : !isText;
    this.headings.forEach(other => other.removeAttribute('aria-sort'));
    heading.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
    const compare = (first, second) => {
      const a = first.row.cells[column], b = second.row.cells[column];
      const order = isText ? a.textContent.localeCompare(b.textContent, 'en', {numeric: true}) :
                             a.dataset.n - b.dataset.n;
      return Number.isNaN(order) ? ('n' in b.dataset) - ('n' in a.dataset) :
          descends               ? -order :
                                   order;
    };
    const place = item => item.children.sort(compare).forEach(child => {
      this.body.append(child.row);
      place(child);
    });
    place(this.root);
  }
}

for (
    const table of document.querySelectorAll(
        ':is(.regions, .changes, .commands, .functions, .modules, .processes, .work, .sums, .kinds, .kernels, .launches) table'))
  new Tree(table, (table.closest('.regions') && data.depth) || Infinity);

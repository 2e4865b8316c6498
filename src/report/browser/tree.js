// Makes a table sortable and foldable. Children stay under their parents.

class Tree {
  constructor(table) {
    this.body = table.tBodies[0];
    this.headings = [...table.tHead.rows[0].cells];
    const nodes = [...this.body.rows].map(
        row =>
            ({row, depth: Number(row.cells[0].style.getPropertyValue('--depth')), isOpen: true}));
    this.root = linkTree(nodes);
    if (nodes.some(node => node.children.length > 0)) nodes.forEach(node => this.addFold(node));
    this.headings.forEach((heading, column) => {
      if (heading.textContent)
        heading.replaceChildren(makeButton(heading.textContent, () => this.sortBy(column)));
    });
  }

  addFold(node) {
    const cell = node.row.cells[0];
    if (node.children.length === 0) {
      cell.classList.add('leaf');
      return;
    }
    const button = makeButton(cell.textContent, () => {
      button.setAttribute('aria-expanded', node.isOpen = !node.isOpen);
      this.hideFolded(node);
    }, {'aria-expanded': true});
    cell.replaceChildren(button);
  }

  hideFolded(node) {
    for (const child of node.children) {
      child.row.hidden = !node.isOpen || node.row.hidden;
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
    const place = node => node.children.sort(compare).forEach(child => {
      this.body.append(child.row);
      place(child);
    });
    place(this.root);
  }
}

for (const table of document.querySelectorAll('.regions table, .changes table, .commands table'))
  new Tree(table);

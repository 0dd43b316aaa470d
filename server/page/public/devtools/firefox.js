// The frontend is written for Chromium, and uses two methods that Firefox lacks.

/** @param {object} prototype @param {string} name @param {Function} method */
function supply(prototype, name, method) {
  if (!(name in prototype)) Object.assign(prototype, { [name]: method });
}

/** @this {Element} */
function scrollIntoViewIfNeeded() {
  this.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

supply(Element.prototype, 'scrollIntoViewIfNeeded', scrollIntoViewIfNeeded);
supply(ShadowRoot.prototype, 'getSelection', () => document.getSelection());

// The frontend is written for Chromium, and uses a few things that Firefox lacks.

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

// Firefox refuses a rule with this selector, and the editor then leaves out all that follow. And
// Chromium's prefixed border image, which draws a breakpoint, is filled without saying so.
if (!CSS.supports('selector(:host-context(a))')) {
  const { insertRule } = CSSStyleSheet.prototype;
  /** @param {string} rule @param {number} [index] */
  CSSStyleSheet.prototype.insertRule = function (rule, index) {
    const filled = rule.replace(') 1 3 1 1', '$& fill');
    return insertRule.call(this, rule.includes(':host-context') ? ':not(*) {}' : filled, index);
  };
}

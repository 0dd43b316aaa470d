// The dividers between the panes, which the pointer and the arrow keys move.
import { byId, clamp } from './dom.js';

const KEY_STRIDE = 24;

/** @param {string} id @param {HTMLElement} pane @param {string} property */
function wireDivider(id, pane, property) {
  const divider = byId(id);
  const isUpright = divider.getAttribute('aria-orientation') === 'vertical';
  const resize = (/** @type {number} */ size) => {
    const whole = isUpright ? innerWidth : innerHeight;
    const share = Math.round(clamp((size / whole) * 1000, 100, 800)) / 10;
    document.body.style.setProperty(property, `${share}${isUpright ? 'vw' : 'vh'}`);
    divider.setAttribute('aria-valuenow', String(share));
  };
  divider.addEventListener('pointerdown', ({ pointerId }) => divider.setPointerCapture(pointerId));
  divider.addEventListener('pointermove', ({ pointerId, clientX, clientY }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    resize(isUpright ? clientX - pane.offsetLeft : clientY - pane.offsetTop);
  });
  divider.addEventListener('keydown', ({ key }) => {
    const index = (isUpright ? ['ArrowLeft', 'ArrowRight'] : ['ArrowUp', 'ArrowDown']).indexOf(key);
    const size = isUpright ? pane.offsetWidth : pane.offsetHeight;
    if (index >= 0) resize(size + (index ? KEY_STRIDE : -KEY_STRIDE));
  });
}

export function wireDividers() {
  wireDivider('divider', byId('overview'), '--overview-height');
  wireDivider('why-divider', byId('tests'), '--tests-height');
  wireDivider('side-divider', byId('tests'), '--tests-width');
}

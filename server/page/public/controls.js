// The buttons and keys for moves, the status beside them, and the divider above.
import { byId, clamp } from './dom.js';

/** @type {Record<string, [method: string, params?: object]>} */
const BUTTONS = {
  start: ['TimeTravel.goTo', { point: 'start' }],
  reverse: ['TimeTravel.reverse'],
  back: ['TimeTravel.stepBack'],
  into: ['TimeTravel.stepBackInto'],
  out: ['TimeTravel.stepBackOut'],
  end: ['TimeTravel.goTo', { point: 'end' }],
  stop: ['Debugger.pause'],
};

const COPIED_MS = 1500;

/** @param {string} text @param {'resting' | 'moving' | 'trouble'} state */
export function showStatus(text, state) {
  byId('status').textContent = text;
  byId('status').className = state;
  byId('progress').hidden = byId('stop').hidden = state !== 'moving';
}

/** @param {{ direction: string }} news */
export function showDirection({ direction }) {
  byId('turn').setAttribute('aria-pressed', String(direction === 'backward'));
}

// On a Mac, Alt changes the character but not the code.
/** @param {KeyboardEvent} event */
function pressByKey(event) {
  if (!event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.code)}"]`);
  if (!control) return;
  event.preventDefault();
  event.stopPropagation();
  if (control instanceof HTMLButtonElement) control.click();
  if (control instanceof HTMLInputElement) control.focus();
}

function wireDivider() {
  const divider = byId('divider');
  const overview = byId('overview');
  const resize = (/** @type {number} */ height) => {
    const share = Math.round(clamp((height / innerHeight) * 1000, 100, 800)) / 10;
    document.body.style.setProperty('--overview-height', `${share}vh`);
    divider.setAttribute('aria-valuenow', String(share));
  };
  divider.addEventListener('pointerdown', ({ pointerId }) => divider.setPointerCapture(pointerId));
  divider.addEventListener('pointermove', ({ pointerId, clientY }) => {
    if (divider.hasPointerCapture(pointerId)) resize(clientY - overview.offsetTop);
  });
  divider.addEventListener('keydown', ({ key }) => {
    if (key === 'ArrowUp' || key === 'ArrowDown') {
      resize(overview.offsetHeight + (key === 'ArrowUp' ? -24 : 24));
    }
  });
}

async function copyLink() {
  const button = byId('copy');
  if (!isSecureContext) {
    prompt('The link to this place:', location.href);
    return;
  }
  await navigator.clipboard.writeText(location.href);
  button.textContent = 'Copied';
  setTimeout(() => (button.textContent = 'Copy link'), COPIED_MS);
}

/** @param {(method: string, params?: object) => void} ask */
export function wireControls(ask) {
  for (const [id, request] of Object.entries(BUTTONS)) {
    byId(id).addEventListener('click', () => ask(...request));
  }
  byId('turn').addEventListener('click', () => {
    const isBackward = byId('turn').getAttribute('aria-pressed') === 'true';
    ask('TimeTravel.setDirection', { direction: isBackward ? 'forward' : 'backward' });
  });
  byId('change').addEventListener('submit', (event) => {
    event.preventDefault();
    ask('TimeTravel.lastChange', { expression: byId('expression', HTMLInputElement).value });
  });
  byId('copy').addEventListener('click', copyLink);

  const devtools = byId('devtools', HTMLIFrameElement);
  addEventListener('keydown', pressByKey, true);
  devtools.addEventListener('load', () =>
    devtools.contentWindow?.addEventListener('keydown', pressByKey, true),
  );
  wireDivider();
}

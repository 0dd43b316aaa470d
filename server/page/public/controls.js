// The buttons and keys for moves.
import { byId } from './dom.js';
import { clearNotice } from './status.js';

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
  if (control instanceof HTMLButtonElement && control.checkVisibility()) control.click();
  if (control instanceof HTMLInputElement) {
    control.focus();
    control.select();
  }
  if (control instanceof HTMLOListElement) {
    const step = control.querySelector('[aria-current]') ?? control.querySelector('button');
    if (step instanceof HTMLElement) step.focus();
  }
}

const devtoolsWindow = () => byId('devtools', HTMLIFrameElement).contentWindow;

// The function keys step and resume, and Ctrl+P opens a file, wherever the focus is.
/** @param {KeyboardEvent} event */
function passToDevTools(event) {
  const opensFile = event.code === 'KeyP' && (event.ctrlKey || event.metaKey);
  if (!opensFile && !['F8', 'F9', 'F10', 'F11'].includes(event.key)) return;
  event.preventDefault();
  if (opensFile) byId('devtools').focus();
  // DevTools add methods to the events of their own window.
  const inner = /** @type {typeof window} */ (devtoolsWindow());
  inner.document.body.dispatchEvent(new inner.KeyboardEvent('keydown', event));
}

/** devtools/viewer.js answers this, once it has loaded. @returns {string | undefined} */
export function selectedCallFrameId() {
  return Reflect.get(devtoolsWindow() ?? {}, 'selectedCallFrameId')?.();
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
    const expression = byId('expression', HTMLInputElement).value;
    ask('TimeTravel.lastChange', { expression, callFrameId: selectedCallFrameId() });
  });
  byId('copy').addEventListener('click', copyLink);
  byId('dismiss').addEventListener('click', clearNotice);

  addEventListener('keydown', pressByKey, true);
  addEventListener('keydown', passToDevTools);
  // DevTools may have loaded already. A listener that is added twice is called once.
  const listenInDevTools = () => devtoolsWindow()?.addEventListener('keydown', pressByKey, true);
  byId('devtools').addEventListener('load', listenInDevTools);
  listenInDevTools();
}

// The status beside the buttons, which says where the present is, and the notice below them.
import { byId, element } from './dom.js';

const MOST_NOTICES = 5;

/** @param {string} text @param {'resting' | 'notable' | 'moving' | 'searching' | 'trouble'} state */
export function showStatus(text, state) {
  byId('status').textContent = byId('status').title = text;
  byId('status').className = state;
  byId('progress').hidden = state !== 'moving' && state !== 'searching';
  byId('stop').hidden = state !== 'moving';
}

/** It joins those in view, until the user dismisses them or goes elsewhere. @param {string} text */
export function showNotice(text) {
  const box = byId('notice-text');
  byId('notice').hidden = false;
  if ([...box.children].some(({ textContent }) => textContent === text)) return;
  box.prepend(element('p', {}, text));
  box.children[MOST_NOTICES]?.remove();
}

export function clearNotice() {
  byId('notice').hidden = true;
  byId('notice-text').textContent = '';
}

// What programs write for a terminal: colours are kept, and all other controls are dropped.
import { element } from './dom.js';

/* eslint-disable no-control-regex */
const CONTROL = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?|.)?|[\0-\x08\x0b-\x1f]/g;
const STYLE = /\x1b\[([\d;]*)m/;
/* eslint-enable no-control-regex */

const COLOURS = ['grey', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', ''];

/** @param {string} text */
export function plainText(text) {
  return text.replace(CONTROL, '');
}

/** @param {{ weight: string, colour: string }} style @param {number[]} codes */
function restyle(style, codes) {
  for (const code of codes) {
    if (code === 38 || code === 48) return; // the rest names a colour from a larger palette
    if (code === 0 || code === 22) style.weight = '';
    if (code === 1 || code === 2) style.weight = code === 1 ? 'bold' : 'dim';
    if (code === 0 || code === 39) style.colour = '';
    if ((code >= 30 && code < 38) || (code >= 90 && code < 98)) style.colour = COLOURS[code % 10];
  }
}

/** @param {string} text */
export function styledText(text) {
  const style = { weight: '', colour: '' };
  return text.split(STYLE).flatMap((part, index) => {
    if (index % 2 === 0) {
      return element('span', { class: `${style.weight} ${style.colour}` }, plainText(part));
    }
    restyle(style, part.split(';').map(Number));
    return [];
  });
}

// Searches ignore case and accents in every script, so "grosse etrennes" finds "Große Étrennes".

const ACCENTS = /[\u0300-\u036f]/g;

// Capitals have fewer forms than small letters: ß becomes SS, and both σ and ς become Σ.
/** @param {string} text */
export function folded(text) {
  return text.normalize('NFKD').toLowerCase().toUpperCase().replace(ACCENTS, '');
}

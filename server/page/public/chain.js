// Shows a chain: its summary, and its steps from the effect to the cause.
import { byId, element } from './dom.js';
import { placeOf, scriptName } from './run.js';

/**
 * @typedef {object} Step
 * @property {string} point
 * @property {string | null} url
 * @property {number | null} line
 * @property {string | null} source
 * @property {string} text
 * @property {string | null} value
 * @property {string | null} test
 * @property {boolean} guessed that it explains that step
 * @property {number | null} explains the number of an earlier step, from 1
 * @property {{ expression: string, value: string | null }[]} others
 *
 * @typedef {object} Chain
 * @property {string} summary
 * @property {boolean} guessed that the cause is the cause
 * @property {number | null} cause the number of a step, from 1
 * @property {string | null} lost
 * @property {Step[]} steps
 *
 * @typedef {object} ChainActions
 * @property {(step: Step) => void} go
 * @property {(step: Step, expression: string) => void} ask
 */

/** What stands between backticks becomes code. @param {string} text */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element('code', {}, part) : part));
}

/** @param {'cause' | 'guess'} kind @param {string} text @param {string} title */
const badge = (kind, text, title) => element('span', { class: `badge ${kind}`, title }, text);

/** A step names its test and its process only where they change. @param {Step[]} steps @param {number} index */
function contextOf(steps, index) {
  const { test, point, explains, value, text } = steps[index];
  const before = steps[index - 1];
  const { process } = placeOf(point);
  return [
    value && !text.includes(value) && value,
    before && test && test !== before.test && `in “${test}”`,
    before && !test && before.test && 'outside any test',
    before && process !== placeOf(before.point).process && `process ${process}`,
    explains && explains !== index && `explains step ${explains}`,
  ].filter(Boolean);
}

/** @param {Chain} chain @param {number} index */
function makeStepButton({ steps, cause, guessed }, index) {
  const step = steps[index];
  const place = step.url ? `${scriptName(step.url)}:${step.line}` : '';
  const head = element('span', { class: 'head' }, element('span', { class: 'place' }, place));
  if (step.guessed) head.append(badge('guess', 'A guess', 'This link is likely, and not a fact'));
  if (cause === index + 1) {
    head.append(badge('cause', guessed ? 'Likely cause' : 'Cause', 'The summary blames this step'));
  }
  const source = step.source?.trim();
  const context = contextOf(steps, index).join(' · ');
  return element(
    'button',
    { class: 'step', 'data-point': step.point },
    head,
    source ? element('code', { class: 'source', title: source }, source) : '',
    element('span', { class: 'text' }, ...withCode(step.text)),
    context && element('span', { class: 'context' }, context),
  );
}

/** @param {Step} step @param {ChainActions} actions */
function makeOthers(step, actions) {
  const others = element('div', { class: 'others' }, 'Also read');
  for (const { expression, value } of step.others) {
    const shown = value ? `${expression} = ${value}` : expression;
    const button = element(
      'button',
      { title: `Why ${shown}?`, 'aria-label': `Why ${shown}?` },
      expression,
      value ? element('span', {}, ` = ${value}`) : '',
    );
    button.addEventListener('click', () => actions.ask(step, expression));
    others.append(button);
  }
  return others;
}

/** @param {Chain} chain @param {number} index @param {ChainActions} actions */
function makeStep(chain, index, actions) {
  const step = chain.steps[index];
  const button = makeStepButton(chain, index);
  button.addEventListener('click', () => actions.go(step));
  const item = element('li', {}, button, step.others?.length ? makeOthers(step, actions) : '');
  item.classList.toggle('is-cause', chain.cause === index + 1);
  item.classList.toggle('is-guess', step.guessed);
  item.classList.toggle('is-branch', step.explains !== index);
  return item;
}

/** @param {Chain} chain @param {ChainActions} actions */
export function showChain(chain, actions) {
  const { summary, guessed, steps, lost } = chain;
  byId('chain').hidden = false;
  byId('chain-summary').replaceChildren(
    guessed ? badge('guess', 'Likely', 'The cause is likely, and not a fact') : '',
    ...withCode(summary),
  );
  byId('steps').replaceChildren(...steps.map((_, index) => makeStep(chain, index, actions)));
  byId('chain-lost').replaceChildren(...withCode(lost ?? ''));
  byId('chain-lost').hidden = !lost;
  byId('chain').scrollTop = 0;
}

const stepButtons = () => [...byId('steps').querySelectorAll('button')].filter(isStep);
const isStep = (/** @type {HTMLElement} */ button) => button.classList.contains('step');

/** Marks the step at `index`, or none. @param {number} index */
export function markStep(index) {
  for (const [each, button] of stepButtons().entries()) {
    if (each === index) button.setAttribute('aria-current', 'step');
    else button.removeAttribute('aria-current');
  }
}

/** The arrow keys, Home and End move the focus from step to step. @param {KeyboardEvent} event */
export function moveAmongSteps(event) {
  const buttons = stepButtons();
  const index = buttons.findIndex(({ parentNode }) => parentNode?.contains(document.activeElement));
  /** @type {Record<string, number>} */
  const targets = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: buttons.length - 1 };
  if (!(event.key in targets)) return;
  event.preventDefault();
  buttons[targets[event.key]]?.focus();
}

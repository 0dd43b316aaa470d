// Adds "Why" to the menus of a variable: in the Scope pane, and in the source.
// @ts-expect-error: the frontend has no types
import { DebuggerModel } from './core/sdk/sdk.js';
// @ts-expect-error: the frontend has no types
import * as Sources from './panels/sources/sources.js';
import { tellPage } from './server.js';
// @ts-expect-error: the frontend has no types
import { ObjectPropertiesSection } from './ui/legacy/components/object_ui/object_ui.js';
// @ts-expect-error: the frontend has no types
import { Context, ContextMenu } from './ui/legacy/legacy.js';

const { ArrayGroupingTreeElement, ObjectPropertyTreeElement } = ObjectPropertiesSection;
const { UISourceCodeFrame } = Sources.UISourceCodeFrame;
const LONGEST_LABEL = 40;

/** @param {any} menu @param {string} expression @param {() => void} ask */
function addItem(menu, expression, ask) {
  const isLong = expression.length > LONGEST_LABEL;
  const shown = isLong ? `…${expression.slice(-LONGEST_LABEL)}` : expression;
  menu.headerSection().appendItem(`Why ${shown}?`, ask);
}

/** A long array has rows for its ranges in between. @param {any} row @returns {any} */
function ownerOf({ parent }) {
  return parent instanceof ArrayGroupingTreeElement ? ownerOf(parent) : parent;
}

/**
 * A row's path is an expression only in the Scope pane, and not below a row such as [[Entries]] or
 * "Return value", which DevTools make up.
 * @param {any} row
 */
function hasExpression(row) {
  const { treeOutline } = Sources.ScopeChainSidebarPane.ScopeChainSidebarPane.instance();
  for (let each = row; each instanceof ObjectPropertyTreeElement; each = ownerOf(each)) {
    const { synthetic, symbol, name } = each.property;
    if (symbol || (synthetic && name !== 'this')) return false;
  }
  return row.treeOutline === treeOutline;
}

/** DevTools leave `this` out of a path, as they do with every row that they make up. @param {any} row @returns {string} */
function expressionOf(row) {
  const { name } = row.property;
  if (!(ownerOf(row) instanceof ObjectPropertyTreeElement)) return name;
  const owner = expressionOf(ownerOf(row));
  if (/^#?[$_\p{ID_Start}][$\p{ID_Continue}]*$/u.test(name)) return `${owner}.${name}`;
  return `${owner}[${/^(0|[1-9]\d*)$/.test(name) ? name : JSON.stringify(name)}]`;
}

/** Whether an inner scope has a variable with the name that a row's path starts with. @param {any} row */
async function isShadowed(row) {
  while (ownerOf(row) instanceof ObjectPropertyTreeElement) row = ownerOf(row);
  for (let scope = ownerOf(row).previousSibling; scope; scope = scope.previousSibling) {
    /** @type {{ properties: { name: string }[] | null }} */
    const { properties } = await scope.object.getAllProperties(false, false);
    if (properties?.some(({ name }) => name === row.property.name)) return true;
  }
  return false;
}

/** @param {any} row @param {string} expression */
async function askOfRow(row, expression) {
  if (!(await isShadowed(row))) tellPage('ask-why', expression);
  else tellPage('notice', `Here ${expression} means a variable of an inner scope.`);
}

ContextMenu.registerProvider({
  contextTypes: () => [ObjectPropertyTreeElement],
  loadProvider: async () => ({
    /** @param {Event} event @param {any} menu @param {any} row */
    appendApplicableItems(event, menu, row) {
      if (!hasExpression(row)) return;
      const expression = expressionOf(row);
      addItem(menu, expression, () => askOfRow(row, expression));
    },
  }),
});

/** The selected text, or else the name and the members before it at `offset`. @param {any} state @param {number} offset */
function expressionAt(state, offset) {
  const { from, to } = state.selection.main;
  if (from < to && from <= offset && offset <= to) return state.sliceDoc(from, to).trim();
  const line = state.doc.lineAt(offset);
  const column = offset - line.from;
  const before = /[$#.\p{ID_Continue}]*$/u.exec(line.text.slice(0, column))?.[0] ?? '';
  const after = /^[$\p{ID_Continue}]*/u.exec(line.text.slice(column))?.[0] ?? '';
  return /^[$_\p{ID_Start}].*[^.]$|^[$_\p{ID_Start}]$/u.test(before + after) ? before + after : '';
}

const { populateTextAreaContextMenu } = UISourceCodeFrame.prototype;
/** @param {any} menu @param {number} lineNumber @param {number} columnNumber */
UISourceCodeFrame.prototype.populateTextAreaContextMenu = function (
  menu,
  lineNumber,
  columnNumber,
) {
  populateTextAreaContextMenu.call(this, menu, lineNumber, columnNumber);
  const { state } = this.textEditor;
  const expression = expressionAt(state, this.textEditor.toOffset({ lineNumber, columnNumber }));
  const isPaused = Context.Context.instance().flavor(DebuggerModel.CallFrame);
  if (!isPaused || !expression || expression.includes('\n')) return;
  addItem(menu, expression, () => tellPage('ask-why', expression));
};

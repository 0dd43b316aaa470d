// Marks the lines that have run in the call of the selected frame, up to the present.
// @ts-expect-error: the frontend has no types
import { DebuggerModel } from './core/sdk/sdk.js';
// @ts-expect-error: the frontend has no types
import { DebuggerWorkspaceBinding } from './models/bindings/bindings.js';
// @ts-expect-error: the frontend has no types
import { CoveragePlugin, Plugin, UISourceCodeFrame } from './panels/sources/sources.js';
import { ask } from './server.js';
// @ts-expect-error: the frontend has no types
import * as CodeMirror from './third_party/codemirror.next/codemirror.next.js';
// @ts-expect-error: the frontend has no types
import { Context, Toolbar } from './ui/legacy/legacy.js';

// Finding them takes a replay, which is not worth starting between two quick steps.
const RESTING_MS = 120;

/** @typedef {{ uiSourceCode: any, lineNumber: number, columnNumber?: number }} Place */

/** @type {{ places: Place[], note: string, details?: string }} */
let call = { places: [], note: '' };
let resting = 0;

/** @type {Set<CallLinesPlugin>} */
const plugins = new Set();

const setMarks = CodeMirror.StateEffect.define();
const marks = CodeMirror.StateField.define({
  create: () => CodeMirror.Decoration.none,
  /** @param {any} old @param {{ effects: any[], changes: any }} transaction */
  update: (old, { effects, changes }) =>
    effects.find((effect) => effect.is(setMarks))?.value ?? old.map(changes),
  provide: (/** @type {any} */ field) => CodeMirror.EditorView.decorations.from(field),
});
const hasRun = CodeMirror.Decoration.line({ class: 'cm-hasRun' });

// The present's line keeps the colour that DevTools give it.
const theme = CodeMirror.EditorView.baseTheme({
  '.cm-hasRun': { boxShadow: 'inset 3px 0 var(--sys-color-green-bright)' },
  '.cm-hasRun:not(.cm-executionLine)': {
    backgroundColor: 'color-mix(in srgb, var(--sys-color-green-bright) 10%, transparent)',
  },
});

class CallLinesPlugin extends Plugin.Plugin {
  #source;
  #frame;
  #note = new Toolbar.ToolbarText();
  /** @type {any} */
  #editor;

  static accepts() {
    return true;
  }

  /** @param {any} source @param {any} frame which knows where a line is once it is formatted */
  constructor(source, frame) {
    super(source);
    this.#source = source;
    this.#frame = frame;
  }

  editorExtension() {
    return [marks, theme];
  }

  rightToolbarItems() {
    return [this.#note];
  }

  /** @param {any} editor */
  editorInitialized(editor) {
    this.#editor = editor;
    plugins.add(this);
    this.draw();
  }

  dispose() {
    plugins.delete(this);
  }

  draw() {
    const { doc } = this.#editor.state;
    const starts = call.places
      .filter(({ uiSourceCode }) => uiSourceCode === this.#source)
      .map((place) => this.#frame.uiLocationToEditorLocation(place.lineNumber, place.columnNumber))
      .filter(({ lineNumber }) => lineNumber < doc.lines)
      .map(({ lineNumber }) => doc.line(lineNumber + 1).from);
    const ranges = [...new Set(starts)].map((start) => hasRun.range(start));
    this.#editor.dispatch({ effects: setMarks.of(CodeMirror.Decoration.set(ranges, true)) });
    this.#note.setText(call.note);
    this.#note.setTitle(call.details ?? '');
  }
}

/** @param {typeof call} next */
function show(next) {
  call = next;
  for (const plugin of plugins) plugin.draw();
}

/** DevTools map the locations, so the marks are in whichever text they show. @param {any} frame */
async function findCall(frame) {
  /** @type {{ locations: { lineNumber: number, columnNumber: number }[], isPartial: boolean }} */
  const { locations, isPartial } = await ask('TimeTravel.getLinesOfCall', {
    callFrameId: frame.id,
  });
  const binding = DebuggerWorkspaceBinding.DebuggerWorkspaceBinding.instance();
  const places = await Promise.all(
    locations.map(({ lineNumber, columnNumber }) =>
      binding.rawLocationToUILocation(
        frame.debuggerModel.createRawLocation(frame.script, lineNumber, columnNumber),
      ),
    ),
  );
  return {
    places: places.filter(Boolean),
    note: isPartial ? 'Only the latest lines are marked' : '',
  };
}

const context = Context.Context.instance();

/** @param {any} frame */
async function markCall(frame) {
  const found = await findCall(frame).catch(({ message }) => ({
    places: [],
    note: 'The lines that ran are not known',
    details: message,
  }));
  if (context.flavor(DebuggerModel.CallFrame) === frame) show(found);
}

context.addFlavorChangeListener(DebuggerModel.CallFrame, (/** @type {any} */ { data: frame }) => {
  clearTimeout(resting);
  show({ places: [], note: '' });
  if (frame) resting = setTimeout(() => markCall(frame), RESTING_MS);
});

// The plugin that it replaces leads to a Coverage panel, which a replay does not have.
const Frame = UISourceCodeFrame.UISourceCodeFrame;
const stock = Frame.sourceFramePlugins().filter(
  (/** @type {any} */ each) => each !== CoveragePlugin.CoveragePlugin,
);
Frame.sourceFramePlugins = () => [...stock, CallLinesPlugin];

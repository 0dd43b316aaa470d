// DevTools are made for editing a live page. Here they only show a recording, inside another page.
// @ts-expect-error: the frontend has no types
import { DebuggerModel } from './core/sdk/sdk.js';
// @ts-expect-error: the frontend has no types
import { SourcesPanel, SourcesView, UISourceCodeFrame } from './panels/sources/sources.js';
// @ts-expect-error: the frontend has no types
import { Context, ViewManager } from './ui/legacy/legacy.js';

// Recorded text cannot change, although a snippet can. Tab then leaves the source, too.
UISourceCodeFrame.UISourceCodeFrame.prototype.canEditSourceInternal = function () {
  return this.uiSourceCode().project().canSetFileContent();
};

// A pause shows its line and leaves the focus alone. Only a pause asks for no highlight.
const { showSourceLocation } = SourcesView.SourcesView.prototype;
/** @param {object} source @param {object} at @param {boolean} omitFocus @param {boolean} isPause */
SourcesView.SourcesView.prototype.showSourceLocation = function (source, at, omitFocus, isPause) {
  showSourceLocation.call(this, source, at, omitFocus || isPause, isPause);
};
SourcesPanel.SourcesPanel.prototype.setAsCurrentPanel = () =>
  ViewManager.ViewManager.instance().showView('sources', false, true);

// Nothing here takes the focus from the page around it, until the user comes here.
if (frameElement) {
  const enter = window.focus.bind(window);
  const { focus } = HTMLElement.prototype;
  window.focus = () => {};
  /** @param {FocusOptions} [options] */
  HTMLElement.prototype.focus = function (options) {
    if (parent.document.activeElement === frameElement) focus.call(this, options);
  };
  addEventListener('pointerdown', () => enter(), true);
}

// The page asks for this, so that "Last change of" means what the Scope pane shows.
Object.assign(window, {
  selectedCallFrameId: () => Context.Context.instance().flavor(DebuggerModel.CallFrame)?.id,
});

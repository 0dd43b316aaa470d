// A runner loads a file again for each context or test file. DevTools tie only the last of those
// scripts to the file. They would call the others "VM87 cart.js", and match no ignore list to them.
// @ts-expect-error: the frontend has no types
import * as Bindings from './models/bindings/bindings.js';

const { DefaultScriptMapping } = Bindings.DefaultScriptMapping;
const { DebuggerWorkspaceBinding } = Bindings.DebuggerWorkspaceBinding;
const { IgnoreListManager } = Bindings.IgnoreListManager;
const { rawLocationToUILocation } = DefaultScriptMapping.prototype;
const { uiSourceCodeURL } = IgnoreListManager.prototype;

/**
 * Gives the listed file that has the same URL and text as a script, or null.
 * @param {any} script
 */
function fileOf(script) {
  const [last] = script.debuggerModel.scriptsForSourceURL(script.sourceURL);
  if (last?.hash !== script.hash) return null;
  const file = DebuggerWorkspaceBinding.instance().uiSourceCodeForScript(last);
  return DefaultScriptMapping.scriptForUISourceCode(file) ? null : file;
}

/** @param {any} location */
DefaultScriptMapping.prototype.rawLocationToUILocation = function (location) {
  const shown = rawLocationToUILocation.call(this, location);
  const file = shown && fileOf(location.script());
  return file ? file.uiLocation(shown.lineNumber, shown.columnNumber) : shown;
};

/** @param {any} file */
IgnoreListManager.prototype.uiSourceCodeURL = function (file) {
  const script = DefaultScriptMapping.scriptForUISourceCode(file);
  return script?.sourceURL || uiSourceCodeURL.call(this, file);
};

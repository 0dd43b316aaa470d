// jest and vitest give a compiled script the name of its original, and map an error's stack
// themselves. DevTools would take such a line for a compiled one, and map it again. They know the
// script of each frame that really is as V8 made it, so any other is shown as it stands.
// @ts-expect-error: the frontend has no types
import { DebuggerModel } from './core/sdk/sdk.js';
// @ts-expect-error: the frontend has no types
import { Linkifier } from './ui/legacy/components/utils/utils.js';

const { prototype } = Linkifier.Linkifier;
const { maybeLinkifyScriptLocation } = prototype;

/** @param {any} target @param {string} url */
function isAlsoOriginal(target, url) {
  /** @type {any[]} */
  const scripts = target?.model(DebuggerModel.DebuggerModel)?.scriptsForSourceURL(url) ?? [];
  return scripts.some((script) => script.sourceMap()?.sourceURLs().includes(url));
}

/** @param {any} target @param {string | null} scriptId @param {string} url @param {any[]} rest */
prototype.maybeLinkifyScriptLocation = function (target, scriptId, url, ...rest) {
  const isMapped = !scriptId && isAlsoOriginal(target, url);
  return maybeLinkifyScriptLocation.call(this, isMapped ? null : target, scriptId, url, ...rest);
};

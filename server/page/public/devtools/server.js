// How the additions to DevTools reach reprise, and the page around them.
// @ts-expect-error: the frontend has no types
import { TargetManager } from './core/sdk/sdk.js';

/**
 * Sends a request on DevTools' own connection, so it keeps its order among their events.
 * @param {string} method @param {object} params @returns {Promise<any>}
 */
export function ask(method, params = {}) {
  const router = TargetManager.TargetManager.instance().rootTarget()?.router();
  return new Promise((resolve, reject) => {
    /** @param {{ message: string } | null} error @param {unknown} result */
    const settle = (error, result) => (error ? reject(new Error(error.message)) : resolve(result));
    if (router) router.sendMessage('', method.split('.')[0], method, params, settle);
    else reject(new Error('reprise has stopped'));
  });
}

/** @param {'ask-why' | 'go-to' | 'notice'} name @param {string} detail an expression, a point or a text */
export function tellPage(name, detail) {
  frameElement?.dispatchEvent(new CustomEvent(name, { detail }));
}

// The library, as its pages see it. All addresses are relative, so a proxy may put it under a path.

/**
 * @typedef {{ test: string | null, message: string, point: string | null }} Failure
 *
 * @typedef {object} Recording
 * @property {string} id
 * @property {number} number
 * @property {string} project
 * @property {string} commit
 * @property {number} pushedMs
 * @property {number} size
 * @property {string[]} command
 * @property {string} runtime
 * @property {number | null} status
 * @property {number} durationMs
 * @property {boolean} searched
 * @property {string | null} trouble
 * @property {number} failureCount
 * @property {Failure[]} failures
 *
 * @typedef {object} Library
 * @property {{ name: string, count: number }[]} projects
 * @property {number} size
 * @property {number} maxSize
 * @property {number | null} retentionMs
 */

const [ending, openId] = /\/r\/([\da-f]{16})\/$/.exec(location.pathname) ?? [];

/** The recording that this page is about, if it is a library's. */
export const recordingId = openId;
export const root = new URL(ending ? '../../' : './', location.href);

export const UNAUTHORIZED = 401;
export const NO_ROOM = 503;

export class Refusal extends Error {
  /** @param {string} message @param {number} status is 0 if there was no answer */
  constructor(message, status) {
    super(`${message.charAt(0).toUpperCase()}${message.slice(1)}.`);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] */
export async function ask(path, options) {
  const response = await fetch(new URL(`api/${path}`, root), options).catch(() => {
    throw new Refusal('the library does not answer', 0);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (!answer?.error) throw new Refusal(`the library does not answer (${response.status})`, 0);
  throw new Refusal(answer.error, response.status);
}

/** @param {string} id */
export function fileUrl(id) {
  return new URL(`api/recordings/${id}/file`, root).href;
}

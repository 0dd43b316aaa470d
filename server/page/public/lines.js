// Joins the recorded writes into lines.

/**
 * @typedef {object} Line
 * @property {number} process
 * @property {number} event of the write that gave it its first text
 * @property {number} offset of its first byte in that write
 * @property {string} text
 */

// `struct write_head` in documents.h.
const [EVENT, PROCESS, SINK, SIZE, HEAD_SIZE] = [0, 8, 12, 16, 24];

const NEWLINE = 10;

// A browser cannot scroll through an element that is much taller.
export const MOST_LINES = 800_000;

/**
 * @param {ArrayBuffer} bytes
 * @returns {Line[]} in the order of the run
 */
export function linesOf(bytes) {
  const view = new DataView(bytes);
  /** @type {Line[]} */
  const lines = [];
  /** @type {Map<string, { decoder: TextDecoder, open?: Line }>} */
  const streams = new Map();
  // One write may have several rows.
  let lastEvent = 0;
  let written = 0;
  for (let at = 0, size; at < bytes.byteLength; at += HEAD_SIZE + size) {
    const event = Number(view.getBigUint64(at + EVENT, true));
    const process = view.getUint32(at + PROCESS, true);
    const key = `${process} ${view.getUint32(at + SINK, true)}`;
    const stream = streams.get(key) ?? { decoder: new TextDecoder() };
    streams.set(key, stream);
    size = view.getUint32(at + SIZE, true);
    const data = new Uint8Array(bytes, at + HEAD_SIZE, size);
    const parts = stream.decoder.decode(data, { stream: true }).split('\n');
    if (event !== lastEvent) written = 0;
    let start = 0;
    parts.forEach((text, index) => {
      const isLast = index === parts.length - 1;
      if (isLast && !text) return;
      if (stream.open) stream.open.text += text;
      else lines.push((stream.open = { process, event, offset: written + start, text }));
      if (!isLast) stream.open = undefined;
      start = data.indexOf(NEWLINE, start) + 1;
    });
    lastEvent = event;
    written += size;
    if (lines.length > 2 * MOST_LINES) lines.splice(0, lines.length - MOST_LINES);
  }
  return lines.sort((a, b) => a.event - b.event).slice(-MOST_LINES);
}

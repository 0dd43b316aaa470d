// Joins the recorded writes into lines.

/** @typedef {{ event: number, process: number, text: string }} Line */

// `struct write_head` in documents.h.
const [EVENT, PROCESS, SINK, SIZE, HEAD_SIZE] = [0, 8, 12, 16, 24];

// A browser cannot scroll through an element that is much taller.
export const MOST_LINES = 800_000;

/**
 * Each line has the event of the write that gave it its first text.
 * @param {ArrayBuffer} bytes
 * @returns {Line[]} in the order of the run
 */
export function linesOf(bytes) {
  const view = new DataView(bytes);
  /** @type {Line[]} */
  const lines = [];
  /** @type {Map<string, { decoder: TextDecoder, open?: Line }>} */
  const streams = new Map();
  for (let at = 0, size; at < bytes.byteLength; at += HEAD_SIZE + size) {
    const event = Number(view.getBigUint64(at + EVENT, true));
    const process = view.getUint32(at + PROCESS, true);
    const key = `${process} ${view.getUint32(at + SINK, true)}`;
    const stream = streams.get(key) ?? { decoder: new TextDecoder() };
    streams.set(key, stream);
    size = view.getUint32(at + SIZE, true);
    const parts = stream.decoder
      .decode(new Uint8Array(bytes, at + HEAD_SIZE, size), { stream: true })
      .split('\n');
    parts.forEach((text, index) => {
      const isLast = index === parts.length - 1;
      if (isLast && !text) return;
      if (stream.open) stream.open.text += text;
      else lines.push((stream.open = { event, process, text }));
      if (!isLast) stream.open = undefined;
    });
    if (lines.length > 2 * MOST_LINES) lines.splice(0, lines.length - MOST_LINES);
  }
  return lines.sort((a, b) => a.event - b.event).slice(-MOST_LINES);
}

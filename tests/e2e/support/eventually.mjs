import { setTimeout as sleep } from 'node:timers/promises';
import { PATIENCE_MS } from './command.mjs';

/** Repeats `check` until it stops throwing. If it never does, throws its last error. */
export async function eventually(check) {
  const patience = AbortSignal.timeout(PATIENCE_MS);
  while (true) {
    try {
      return await check();
    } catch (error) {
      if (patience.aborted) throw error;
    }
    await sleep(50);
  }
}

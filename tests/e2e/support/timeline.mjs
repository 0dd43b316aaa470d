// Drives the timeline page and the DevTools in it.
import { DevTools, openPage } from './devtools.mjs';
import { serve } from './server.mjs';

export class Timeline {
  constructor(page) {
    this.page = page;
    this.devtools = new DevTools(page, page.frameLocator('iframe'));
    this.status = page.getByRole('status');
    this.notice = page.getByRole('alert');
  }

  /** Waits until the page and DevTools both show a place such as "cart.js:6". */
  async isAt(place) {
    const hasText = new RegExp(`(^| · )${place.replaceAll('.', '\\.')}($| · )`);
    const selected = this.devtools.frame.locator('.call-frame-item.selected .call-frame-location');
    await this.status.filter({ hasText }).waitFor();
    await selected.filter({ hasText }).waitFor();
  }

  async askLastChange(expression) {
    await this.page.keyboard.press('Alt+l');
    await this.page.keyboard.type(`${expression}\n`);
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  row(name) {
    return this.page.getByRole('treeitem', { name });
  }

  /** The steps of the chain, once it is there. `place` such as "cart.js:6" picks some. */
  steps(place = '') {
    return this.page.locator('#chain:visible .step', { hasText: place });
  }

  /** Waits until the chain of `subject` is shown, and resolves to its summary. */
  async chainOf(subject) {
    await this.page.locator('#why-subject', { hasText: subject }).waitFor();
    await this.steps().first().waitFor();
    return this.page.locator('#chain-summary').textContent();
  }

  lines() {
    return this.page.getByRole('option').allTextContents();
  }

  /** The rows in view that have a status, each indented by its level. */
  outline() {
    return this.page.locator('[role=treeitem]:has([role=img])').evaluateAll((rows) =>
      rows.map((row) => {
        const status = row.querySelector('[role=img]').ariaLabel;
        const name = row.querySelector('.name, .label').textContent;
        return `${'  '.repeat(row.ariaLevel - 1)}${status} ${name}`;
      }),
    );
  }

  lanes() {
    return this.page.locator('.lane .label span').allTextContents();
  }
}

const closeChain = () => globalThis.sessionStorage.setItem('why-is-closed', 'true');

/**
 * Serves a recording, and opens its page at the first pause. A chain takes replays, so its pane is
 * closed unless the test `wantsChain`. It takes `openPage`'s options too.
 */
export async function openTimeline(t, file, { hash = '', wantsChain, ...options } = {}) {
  const server = await serve(t, file, [], { env: { REPRISE_LOG: 'debugger' } });
  const firstScript = wantsChain ? undefined : closeChain;
  const page = await openPage(t, server.timeline + hash, { firstScript, ...options });
  const timeline = new Timeline(page);
  await timeline.devtools.resumeButton.waitFor();
  await timeline.page.waitForURL(/#at=\d/);
  return Object.assign(timeline, { server });
}

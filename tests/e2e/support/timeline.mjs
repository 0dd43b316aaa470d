// Drives the timeline page and the DevTools in it.
import assert from 'node:assert/strict';
import { DevTools, openPage } from './devtools.mjs';
import { eventually } from './eventually.mjs';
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
    await eventually(async () => {
      const status = await this.status.textContent();
      assert.ok(status.split(' · ').includes(place), `"${status}" is not at ${place}`);
      assert.equal(await this.devtools.location(), place);
    });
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

/** Serves a recording, and opens its page at the first pause. The options are `openPage`'s. */
export async function openTimeline(t, file, options) {
  const server = await serve(t, file, [], { env: { REPRISE_LOG: 'debugger' } });
  const timeline = new Timeline(await openPage(t, server.timeline, options));
  await timeline.devtools.resumeButton.waitFor();
  await timeline.page.waitForURL(/#at=/);
  return Object.assign(timeline, { server, file });
}

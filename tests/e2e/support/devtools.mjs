// Drives the DevTools that ship in Chromium with the mouse and the keyboard, as a person would.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { PATIENCE_MS } from './command.mjs';

const FRONTEND = 'devtools://devtools/bundled/js_app.html?v8only=true&panel=sources';

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const found = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  assert.ok(found, 'chromium is not on PATH');
  return found;
}

class DevTools {
  constructor(page) {
    this.page = page;
    this.resumeButton = page.getByRole('button', { name: 'Resume script execution' });
  }

  /** Opens the script whose path ends in `path`, through the Open File dialog. */
  async openFile(path) {
    const name = basename(path);
    await this.page.keyboard.press('Control+p');
    const dialog = this.page.getByRole('dialog');
    await dialog.getByRole('textbox').first().fill(path);
    await dialog.getByRole('option').filter({ hasText: name }).first().click();
    await this.page.getByRole('tab', { name, selected: true }).waitFor();
  }

  /** Clicks a line number of the open file, which has to be in view. */
  async setBreakpoint(line) {
    const gutter = this.page.locator('.cm-lineNumbers:visible');
    const hasText = new RegExp(`^${line}$`);
    await gutter.locator('.cm-gutterElement:visible', { hasText }).click();
    await gutter.locator('.cm-breakpoint:not(.cm-breakpoint-unbound)', { hasText }).waitFor();
  }

  async resume() {
    await this.resumeButton.click();
  }

  /** Types into the console key by key, so that DevTools also asks for its previews. */
  async type(text) {
    const prompt = this.page.getByRole('textbox', { name: 'Console prompt' });
    if (!(await prompt.isVisible())) await this.page.keyboard.press('Escape');
    await prompt.click();
    await prompt.pressSequentially(text, { delay: 30 });
    await prompt.press('Enter');
    await this.page.locator('.console-user-command', { hasText: text }).last().waitFor();
  }

  /** The selected frame of the Call Stack pane, as "file.js:LINE". */
  location() {
    return this.page.locator('.call-frame-item.selected .call-frame-location').textContent();
  }

  /** The variables of the innermost scope in the Scope pane, each as the text that is shown. */
  async scope() {
    const rows = this.page
      .locator('.scope-chain-sidebar-pane-section + ol')
      .first()
      .locator('> li .name-and-value');
    const texts = await rows.allTextContents();
    return Object.fromEntries(
      texts.map((text) => /^\s*(.*?)\s*:\s*(.*?)\s*$/s.exec(text).slice(1)),
    );
  }

  /** Moves the edge of a pane, at `x` and `y`, by `right` and `down`. */
  async #drag(x, y, right, down) {
    await this.page.mouse.move(x, y);
    await this.page.mouse.down();
    await this.page.mouse.move(x + right, y + down, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Makes room for the Scope pane and the open console, and saves a picture. */
  async screenshot(path) {
    await this.page.getByRole('button', { name: 'Hide navigator' }).click();
    const sidebar = await this.resumeButton.boundingBox();
    await this.#drag(sidebar.x - 2, sidebar.y + 200, -170, 0);
    const drawer = await this.page.getByRole('complementary', { name: 'Drawer' }).boundingBox();
    await this.#drag(drawer.width / 2, drawer.y + 12, 0, -50);
    await this.page.getByRole('textbox', { name: 'Console prompt' }).focus();
    await this.page.screenshot({ path, animations: 'disabled' });
  }
}

/** Opens DevTools on a ws:// `url` until the test `t` ends, and waits for the first pause. */
export async function openDevTools(t, url) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  t.after(() => browser.close());
  const page = await browser.newPage({
    viewport: { width: 1180, height: 760 },
    deviceScaleFactor: 1.5,
  });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(`${FRONTEND}&${url.replace('://', '=')}`);
  const devtools = new DevTools(page);
  await devtools.resumeButton.waitFor();
  return devtools;
}

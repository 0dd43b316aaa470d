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

export class DevTools {
  /** `frame` is the page itself, or the part of it that DevTools are in. */
  constructor(page, frame = page) {
    this.page = page;
    this.frame = frame;
    this.resumeButton = frame.getByRole('button', { name: 'Resume script execution' });
  }

  /** Opens the script whose path ends in `path`, through the Open File dialog. */
  async openFile(path) {
    const name = basename(path);
    await this.page.keyboard.press('Control+p');
    const dialog = this.frame.getByRole('dialog');
    await dialog.getByRole('textbox').first().fill(path);
    await dialog.getByRole('option').filter({ hasText: name }).first().click();
    await this.frame.getByRole('tab', { name, selected: true }).waitFor();
  }

  /** Clicks a line number of the open file, which has to be in view. */
  async setBreakpoint(line) {
    const gutter = this.frame.locator('.cm-lineNumbers:visible');
    const hasText = new RegExp(`^${line}$`);
    await gutter.locator('.cm-gutterElement:visible', { hasText }).click();
    await gutter.locator('.cm-breakpoint:not(.cm-breakpoint-unbound)', { hasText }).waitFor();
  }

  async resume() {
    await this.resumeButton.click();
  }

  async showConsole() {
    const prompt = this.frame.getByRole('textbox', { name: 'Console prompt' });
    if (!(await prompt.isVisible())) await this.page.keyboard.press('Escape');
    await prompt.click();
    return prompt;
  }

  /** Types into the console key by key, so that DevTools also asks for its previews. */
  async type(text) {
    const prompt = await this.showConsole();
    await prompt.pressSequentially(text, { delay: 30 });
    await prompt.press('Enter');
    await prompt.filter({ hasNotText: text }).waitFor();
  }

  /** The selected frame of the Call Stack pane, as "file.js:LINE". */
  location() {
    return this.frame.locator('.call-frame-item.selected .call-frame-location').textContent();
  }

  /** The variables of the innermost scope in the Scope pane, each as the text that is shown. */
  async scope() {
    const rows = this.frame
      .locator('.scope-chain-sidebar-pane-section + ol')
      .first()
      .locator('> li .name-and-value');
    const texts = await rows.allTextContents();
    return Object.fromEntries(
      texts.map((text) => /^\s*(.*?)\s*:\s*(.*?)\s*$/s.exec(text).slice(1)),
    );
  }

  /** The text of the source that is in view. */
  source() {
    return this.frame.locator('.cm-content:visible').first().textContent();
  }

  /** The text of each entry that the console has in view. */
  entries() {
    return this.frame.locator('.console-message-text').allTextContents();
  }
}

/** Opens a page of Chromium until the test `t` ends. `options` are Playwright's. */
export async function openPage(t, url, options) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.errors = [];
  page.on('pageerror', (error) => page.errors.push(error));
  await page.goto(url);
  return page;
}

/** Opens DevTools on a ws:// `url`, and waits for the first pause. */
export async function openDevTools(t, url) {
  const devtools = new DevTools(await openPage(t, `${FRONTEND}&${url.replace('://', '=')}`));
  await devtools.resumeButton.waitFor();
  return devtools;
}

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
    this.editor = frame.locator('#sources-panel-sources-view .cm-content:visible').first();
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

  /** Chooses an `item` such as "Add logpoint" in the menu of a line's number, and types `text`. */
  async editBreakpoint(line, item, text) {
    const numbers = this.frame.locator('.cm-lineNumbers:visible .cm-gutterElement:visible');
    const number = numbers.filter({ hasText: new RegExp(`^${line}$`) });
    await number.click({ button: 'right' });
    await this.frame.getByRole('menuitem', { name: item }).click();
    await this.frame.locator('.condition-editor .cm-content').fill(text);
    await this.page.keyboard.press('Enter');
    await number.and(this.frame.locator('.cm-breakpoint:not(.cm-breakpoint-unbound)')).waitFor();
  }

  async removeBreakpoints() {
    const items = this.frame.locator('.breakpoint-item');
    await items.first().click({ button: 'right' });
    await this.frame.getByRole('menuitem', { name: 'Remove all breakpoints' }).last().click();
    await items.first().waitFor({ state: 'detached' });
  }

  async selectFrame(place) {
    await this.frame.locator('.call-frame-item', { hasText: place }).click();
    await this.frame.locator('.call-frame-item.selected', { hasText: place }).waitFor();
  }

  async resume() {
    await this.resumeButton.click();
  }

  async showConsole() {
    const prompt = this.frame.getByRole('textbox', { name: 'Console prompt' });
    if (!(await prompt.isVisible())) {
      await this.frame.getByRole('tab', { name: 'Sources' }).click();
      await this.page.keyboard.press('Escape');
    }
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

  /** Like `type`, but in one piece, which is much cheaper. */
  async enter(text) {
    const prompt = await this.showConsole();
    await prompt.fill(text);
    await prompt.press('Enter');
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

  /** The names in all scopes but the global one. It opens those that are closed. */
  async scopeNames() {
    const closed = '.scope-chain-sidebar-pane-section[aria-expanded=false]';
    for (const title of ['Closure', 'Module', 'Block']) {
      const sections = this.frame.locator(closed, { hasText: title });
      while (await sections.count()) await sections.first().click();
    }
    const names = '.scope-chain-sidebar-pane-section + ol > li .name-and-value > .name';
    return this.frame.locator(names).allTextContents();
  }

  /** Where each frame in view in the Call Stack pane is. */
  frames() {
    return this.frame.locator('.call-frame-item:visible .call-frame-location').allTextContents();
  }

  /** The text of the source that is in view. */
  source() {
    return this.editor.textContent();
  }

  /** The text of each line in view that is marked as having run in this call. */
  linesThatRan() {
    return this.editor.locator('.cm-hasRun').evaluateAll((lines) =>
      lines.map((line) => {
        const values = line.querySelector('.cm-variableValues')?.textContent ?? '';
        return line.textContent.replace(values, '').trim();
      }),
    );
  }

  /** Chooses an item in the context menu of `target`. */
  async choose(target, item) {
    await target.click({ button: 'right' });
    await this.frame.getByRole('menuitem', { name: item }).click();
  }

  /** The text of each entry that the console has in view. */
  entries() {
    return this.frame.locator('.console-message-text').allTextContents();
  }

  hasEntry(text) {
    return this.frame.locator('.console-message-text', { hasText: text }).first().waitFor();
  }
}

export function launchBrowser() {
  return chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
}

/**
 * Opens a page with a fresh profile until the test `t` ends. It has a Chromium of its own unless
 * it is given a `browser`. The function `firstScript` runs before the page's own. The other options are Playwright's.
 */
export async function openPage(t, url, { browser, firstScript, ...options } = {}) {
  const own = browser ? undefined : await launchBrowser();
  t.after(() => (own ?? page).close());
  const page = await (browser ?? own).newPage({
    reducedMotion: 'reduce',
    viewport: { width: 1400, height: 900 },
    ...options,
  });
  page.setDefaultTimeout(PATIENCE_MS);
  page.errors = [];
  page.on('pageerror', (error) => page.errors.push(error));
  if (firstScript) await page.addInitScript(firstScript);
  await page.goto(url);
  return page;
}

/** Opens DevTools on a ws:// `url`, and waits for the first pause. */
export async function openDevTools(t, url) {
  const devtools = new DevTools(await openPage(t, `${FRONTEND}&${url.replace('://', '=')}`));
  await devtools.resumeButton.waitFor();
  return devtools;
}

// As much of GitHub's runner as it takes to run the steps of action.yml here.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import yaml from 'js-yaml';
import { BUILD, ROOT, start } from './command.mjs';
import { scratch } from './scratch.mjs';

const action = yaml.load(readFileSync(join(ROOT, 'action.yml'), 'utf8'));

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** Knows names, `always()`, `&&`, and comparisons with a string. */
function evaluate(expression, context) {
  const values = expression.split(' && ').map((term) => {
    if (term === 'always()') return true;
    const [, name, operator, text] =
      /^([\w.-]+)(?: ([=!]=) '(.*)')?$/.exec(term) ?? assert.fail(`cannot evaluate ${term}`);
    const value = name.split('.').reduce((object, key) => object?.[key], context) ?? '';
    return operator ? (value === text) === (operator === '==') : value;
  });
  return values.reduce((left, right) => left && right);
}

/** A job on a fresh machine. `path` is its PATH, and `cache` and `source` are folders. */
export class Job {
  /** The path of each uploaded file, by the name of its artifact. */
  artifacts = {};
  log = '';
  failed = false;

  constructor(t, { path = BUILD + delimiter + process.env.PATH, cache, source = ROOT, env } = {}) {
    this.t = t;
    this.cache = cache;
    this.folder = join(scratch(t), 'a runner é');
    this.workspace = join(this.folder, 'workspace');
    this.temporary = join(this.folder, 'temp');
    for (const folder of [this.workspace, this.temporary]) mkdirSync(folder, { recursive: true });
    this.env = {
      ...env,
      PATH: path,
      GITHUB_ACTIONS: 'true',
      GITHUB_ACTION_PATH: source,
      GITHUB_JOB: 'test',
      GITHUB_OUTPUT: join(this.folder, 'output'),
      GITHUB_REPOSITORY: 'shop/cart',
      GITHUB_RUN_ID: '17',
      GITHUB_STEP_SUMMARY: join(this.folder, 'summary'),
      GITHUB_WORKSPACE: this.workspace,
      RUNNER_TEMP: this.temporary,
    };
    writeFileSync(this.env.GITHUB_STEP_SUMMARY, '');
  }

  get summary() {
    return readFileSync(this.env.GITHUB_STEP_SUMMARY, 'utf8');
  }

  /** Resolves to the action's outputs. `whileRecording` gets the running step that records. */
  async use(inputs, whileRecording) {
    const defaults = mapValues(action.inputs, (input) => input.default ?? '');
    const context = { inputs: { ...defaults, ...inputs }, steps: {} };
    const expand = (text) => text.replace(/\$\{\{ (.*?) \}\}/g, (_, it) => evaluate(it, context));
    for (const step of action.runs.steps) {
      if (this.failed && !step.if?.includes('always()')) continue;
      if (step.if && !evaluate(step.if, context)) continue;
      const { status = 0, outputs } = step.uses
        ? { outputs: this.#otherActions[step.uses.split('@')[0]](mapValues(step.with, expand)) }
        : await this.#runScript(step, expand, step.name === 'Record' ? whileRecording : undefined);
      this.failed ||= status !== 0;
      context.steps[step.id] = { outputs, outcome: status === 0 ? 'success' : 'failure' };
    }
    return mapValues(action.outputs, ({ value }) => expand(value));
  }

  async #runScript(step, expand, meanwhile) {
    const script = join(this.folder, 'step.sh');
    writeFileSync(script, expand(step.run));
    writeFileSync(this.env.GITHUB_OUTPUT, '');
    const command = start(this.t, ['bash', '--noprofile', '--norc', '-eo', 'pipefail', script], {
      cwd: resolve(this.workspace, expand(step['working-directory'] ?? '.')),
      env: { ...this.env, ...mapValues(step.env, expand) },
      detached: true,
    });
    command.child.stdin.end();
    await meanwhile?.(command);
    const { status, stdout, stderr } = await command.finish();
    this.log += stdout + stderr;
    const lines = readFileSync(this.env.GITHUB_OUTPUT, 'utf8').matchAll(/^(.*?)=(.*)$/gm);
    return { status, outputs: Object.fromEntries([...lines].map((line) => line.slice(1))) };
  }

  #otherActions = {
    'actions/upload-artifact': ({ name, path }) => {
      assert.ok(!(name in this.artifacts), `there is already an artifact called ${name}`);
      this.artifacts[name] = join(scratch(this.t), basename(path));
      cpSync(path, this.artifacts[name]);
      return { 'artifact-url': `https://github.invalid/artifacts/${name}` };
    },
    'actions/cache/save': ({ key, path }) => {
      cpSync(path, join(this.cache, key), { recursive: true });
    },
    'actions/cache/restore': ({ key, path }) => {
      if (!existsSync(join(this.cache, key))) return {};
      cpSync(join(this.cache, key), path, { recursive: true });
      return { 'cache-hit': 'true' };
    },
  };
}

// As much of GitHub's runner as it takes to run the steps of action.yml, and a job's own, here.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import yaml from 'js-yaml';
import { BUILD, ROOT, start } from './command.mjs';
import { scratch } from './scratch.mjs';

const action = yaml.load(readFileSync(join(ROOT, 'action.yml'), 'utf8'));

const mapValues = (object = {}, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** Knows names, strings, `always()` and the operators, which mean here what they do in JavaScript. */
function evaluate(expression, context) {
  const code = expression.replace(/'[^']*'|always\(\)|[a-z][\w.-]*/g, (word) => {
    if (word.startsWith("'")) return word;
    if (word === 'always()') return 'true';
    assert.match(word, /^(inputs|steps|github)\./);
    return JSON.stringify(word.split('.').reduce((object, key) => object?.[key], context) ?? '');
  });
  return runInNewContext(code);
}

/** A job on a fresh machine. `path` is its PATH, and `cache` and `source` are folders. */
export class Job {
  /** The folder with each artifact's files, by the artifact's name. */
  artifacts = {};
  log = '';
  failed = false;
  /** The names of the other actions that fail in this job. */
  broken = [];
  /** The payload of the event that started it. */
  event = { repository: { private: true } };

  constructor(t, { path = BUILD + delimiter + process.env.PATH, cache, source = ROOT, env } = {}) {
    this.t = t;
    this.cache = cache;
    this.source = source;
    this.folder = join(scratch(t), 'a runner é');
    this.workspace = join(this.folder, 'workspace');
    this.temporary = join(this.folder, 'temp');
    for (const folder of [this.workspace, this.temporary]) mkdirSync(folder, { recursive: true });
    this.env = {
      ...env,
      PATH: path,
      GITHUB_ACTIONS: 'true',
      GITHUB_JOB: 'test',
      GITHUB_OUTPUT: join(this.folder, 'output'),
      GITHUB_PATH: join(this.folder, 'path'),
      GITHUB_REPOSITORY: 'shop/cart',
      GITHUB_RUN_ID: '17',
      GITHUB_STEP_SUMMARY: join(this.folder, 'summary'),
      GITHUB_WORKFLOW_REF: 'shop/cart/.github/workflows/test.yml@refs/heads/main',
      GITHUB_WORKSPACE: this.workspace,
      RUNNER_TEMP: this.temporary,
    };
    writeFileSync(this.env.GITHUB_STEP_SUMMARY, '');
  }

  get summary() {
    return readFileSync(this.env.GITHUB_STEP_SUMMARY, 'utf8');
  }

  /** The texts of the action's own annotations of a level. */
  annotations(level) {
    const lines = this.log.matchAll(new RegExp(`^::${level} title=reprise::(.*)`, 'gm'));
    return [...lines].map((line) => line[1]);
  }

  /**
   * Resolves to the action's outputs. `whileRecording` gets the running step that records. If it
   * resolves to 'timed out', the later steps do not run, as after the action's `timeout-minutes`.
   */
  async use(inputs, whileRecording) {
    const defaults = mapValues(action.inputs, (input) => input.default ?? '');
    const context = {
      inputs: { ...defaults, ...inputs },
      steps: {},
      github: { event: this.event },
    };
    const expand = (text) =>
      String(text).replace(/\$\{\{ (.*?) \}\}/g, (_, it) => evaluate(it, context));
    let failed = false;
    let timedOut = false;
    const meanwhile = async (step) => (timedOut = (await whileRecording?.(step)) === 'timed out');
    for (const step of action.runs.steps) {
      const runs = !failed || step.if?.includes('always()');
      context.steps[step.id] = { outcome: 'skipped' };
      if (timedOut || !runs || (step.if && !evaluate(step.if, context))) continue;
      const { status = 0, outputs } = step.uses
        ? this.#useOther(step.uses.split('@')[0], mapValues(step.with, expand))
        : await this.#runScript(
            {
              shell: 'bash --noprofile --norc -e -o pipefail {0}',
              run: expand(step.run),
              'working-directory': expand(step['working-directory'] ?? '.'),
              env: { GITHUB_ACTION_PATH: this.source, ...mapValues(step.env, expand) },
            },
            step.name === 'Record' ? meanwhile : undefined,
          );
      if (step.name === 'Record') this.status = status;
      failed ||= status !== 0 && expand(step['continue-on-error']) !== 'true';
      context.steps[step.id] = { outputs, outcome: status === 0 ? 'success' : 'failure' };
    }
    this.failed ||= failed;
    return mapValues(action.outputs, ({ value }) => expand(value));
  }

  /** Runs a step of the job's own, and resolves to its status. */
  async run(step, meanwhile) {
    const { status } = await this.#runScript(step, meanwhile);
    this.failed ||= status !== 0;
    return status;
  }

  async #runScript(step, meanwhile) {
    const script = join(this.folder, 'step.sh');
    writeFileSync(script, step.run);
    for (const file of [this.env.GITHUB_OUTPUT, this.env.GITHUB_PATH]) writeFileSync(file, '');
    const argv = step.shell.split(' ').map((word) => (word === '{0}' ? script : word));
    const command = start(this.t, argv, {
      cwd: resolve(this.workspace, step['working-directory'] ?? '.'),
      env: { ...this.env, ...step.env },
      detached: true,
    });
    command.child.stdin.end();
    await meanwhile?.(command);
    const { status, stdout, stderr } = await command.finish();
    this.log += stdout + stderr;
    for (const folder of readFileSync(this.env.GITHUB_PATH, 'utf8').match(/.+/g) ?? []) {
      this.env.PATH = folder + delimiter + this.env.PATH;
    }
    const lines = readFileSync(this.env.GITHUB_OUTPUT, 'utf8').matchAll(/^(.*?)=(.*)$/gm);
    return { status, outputs: Object.fromEntries([...lines].map((line) => line.slice(1))) };
  }

  #useOther(name, inputs) {
    if (this.broken.includes(name)) return { status: 1 };
    return { outputs: this.#otherActions[name](inputs) };
  }

  #otherActions = {
    'actions/upload-artifact': ({ name, path }) => {
      assert.ok(!(name in this.artifacts), `there is already an artifact called ${name}`);
      this.artifacts[name] = scratch(this.t);
      cpSync(path, this.artifacts[name], { recursive: true });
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

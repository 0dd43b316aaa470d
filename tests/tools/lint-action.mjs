// Checks action.yml and the example workflow with actionlint. Of an action, actionlint reads only
// the inputs and outputs, so its steps are also given to it as those of a reusable workflow.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import yaml from 'js-yaml';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function asWorkflow({ inputs, outputs, runs: { steps } }) {
  return {
    on: { workflow_call: { inputs: mapValues(inputs, (input) => ({ ...input, type: 'string' })) } },
    jobs: {
      action: {
        'runs-on': 'ubuntu-24.04',
        outputs: mapValues(outputs, ({ value }) => value),
        steps,
      },
    },
  };
}

function actionlint(workflows) {
  const project = mkdtempSync(join(tmpdir(), 'reprise-'));
  try {
    for (const folder of ['.git', '.github/workflows']) {
      mkdirSync(join(project, folder), { recursive: true });
    }
    cpSync(join(root, 'action.yml'), join(project, 'action.yml'));
    for (const [name, text] of Object.entries(workflows)) {
      writeFileSync(join(project, '.github/workflows', name), text);
    }
    const { status, error } = spawnSync('actionlint', { cwd: project, stdio: 'inherit' });
    if (error) throw error;
    return status === 0;
  } finally {
    rmSync(project, { recursive: true });
  }
}

/** What a workflow may do, and this action must not. */
function faultsOf({ name, run, shell }) {
  return [
    run?.includes('${{') && `step "${name}" pastes an expression into its script; use env`,
    run && !shell && `step "${name}" has no shell, which an action's steps must name`,
  ].filter(Boolean);
}

const action = yaml.load(read('action.yml'));
const faults = action.runs.steps.flatMap(faultsOf);
for (const fault of faults) console.error(`action.yml: ${fault}`);
const passed = actionlint({
  'steps-of-action.yml': yaml.dump(asWorkflow(action), { lineWidth: -1 }),
  'example.yml': read('examples/ci/github.yml').replaceAll('OWNER/reprise@main', './'),
});
process.exitCode = passed && faults.length === 0 ? 0 : 1;

// The Java programs of tests/e2e/java.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lineIn } from './questions.mjs';
import { recordProject } from './record.mjs';

export const sourceOf = (name) => join(import.meta.dirname, '../java', `${name}.java`);
export const linesOf = (name) => (mark) => lineIn(readFileSync(sourceOf(name), 'utf8'), mark);
export const jars = (...names) => names.map((name) => `/usr/share/java/${name}.jar`).join(':');
export const JDK = Number(/version "(\d+)/.exec(spawnSync('java', ['-version']).stderr)[1]);

export const JUNIT = jars('junit4', 'hamcrest');

/** Lays out a project as Maven would, and gives the command that starts a JVM in it. */
export function compile(folder, name, libraries = JUNIT) {
  const source = join(folder, 'src/test/java', `${name}.java`);
  cpSync(sourceOf(name), source);
  const options = [
    '-g',
    '-proc:none',
    '-encoding',
    'UTF-8',
    '-cp',
    libraries,
    '-d',
    'target/test-classes',
  ];
  execFileSync('javac', [...options, source], { cwd: folder, stdio: 'pipe' });
  return ['java', '-cp', `target/test-classes:${libraries}`];
}

export function recordJava(t, name, args = [name], { libraries = JUNIT, ...options } = {}) {
  const argv = ['java', '-cp', `target/test-classes:${libraries}`, ...args];
  return recordProject(t, (folder) => compile(folder, name, libraries), argv, options);
}

/** Unpacks JUnit 4 into `folder` with RunNotifier called `notifier`. No hook fits another name. */
export function unpackJUnit(folder, notifier) {
  execFileSync('jar', ['xf', jars('junit4')], { cwd: folder });
  for (const name of readdirSync(folder, { recursive: true })) {
    if (!name.endsWith('.class')) continue;
    const path = join(folder, name);
    const bytes = readFileSync(path, 'latin1').replaceAll('RunNotifier', notifier);
    writeFileSync(path, bytes, 'latin1');
    renameSync(path, path.replace('RunNotifier', notifier));
  }
  return `${folder}:${jars('hamcrest')}`;
}

// The Java programs of tests/e2e/java.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lineIn } from './questions.mjs';
import { recordProject } from './record.mjs';
import { shared, sharedFolder } from './shared.mjs';

const SOURCES = join(import.meta.dirname, '../java');

export const sourceOf = (name) => join(SOURCES, `${name}.java`);
export const linesOf = (name) => (mark) => lineIn(readFileSync(sourceOf(name), 'utf8'), mark);
export const jars = (...names) => names.map((name) => `/usr/share/java/${name}.jar`).join(':');
export const JDK = Number(/version "(\d+)/.exec(spawnSync('java', ['-version']).stderr)[1]);

export const JUNIT = jars('junit4', 'hamcrest');

/** javac ends too soon for the JVM's optimiser to pay, so these halve its time. */
export const JAVAC = [
  'javac',
  '-J-XX:TieredStopAtLevel=1',
  '-J-XX:+UseSerialGC',
  '-g',
  '-proc:none',
];

/** Each program is compiled once for each class path. */
function classesOf(name, libraries) {
  const key = createHash('sha1').update(`${name} ${libraries}`).digest('hex');
  return sharedFolder(`classes-${key}`, (folder) => {
    const [javac, ...options] = [...JAVAC, '-encoding', 'UTF-8', '-cp', libraries, '-d', folder];
    execFileSync(javac, [...options, '-sourcepath', SOURCES, sourceOf(name)], { stdio: 'pipe' });
  });
}

/** Takes texts by their paths from `folder`. */
export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Lays out a project as Maven would, and gives the command that starts a JVM in it. */
export function compile(folder, name, libraries = JUNIT) {
  cpSync(sourceOf(name), join(folder, 'src/test/java', `${name}.java`));
  cpSync(classesOf(name, libraries), join(folder, 'target/test-classes'), { recursive: true });
  return ['java', '-cp', `target/test-classes:${libraries}`];
}

/** The command that runs a program which is not recorded, such as a debugger's client. */
export const javaCommand = (name) => [
  'java',
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-cp',
  classesOf(name, JUNIT),
  name.replaceAll('/', '.'),
];

export function recordJava(t, name, args = [name], { libraries = JUNIT, ...options } = {}) {
  const argv = ['java', '-cp', `target/test-classes:${libraries}`, ...args];
  return recordProject(t, (folder) => compile(folder, name, libraries), argv, options);
}

/** Records a class of JUnit 4 tests once, for all the tests that only read the recording. */
export function recordJUnit(name) {
  const className = name.replaceAll('/', '.');
  const args = ['org.junit.runner.JUnitCore', className];
  return shared(className, (parent) => recordJava(null, name, args, { parent }));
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

// Java's frameworks and build tools, in their oldest supported and latest releases. They come from
// Maven Central. Gradle must be on PATH, and JAVA_HOME chooses the JDK.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

// A build may download much, and the limit on a wait is read when these modules load.
process.env.REPRISE_PATIENCE_MS ??= String(15 * 60_000);
const { assertSuites } = await import('../e2e/support/java-frameworks.mjs');
const { compile, sourceOf } = await import('../e2e/support/java.mjs');
const { askForLines } = await import('../e2e/support/questions.mjs');
const { assertReplays, recordProject } = await import('../e2e/support/record.mjs');
const { scratch } = await import('../e2e/support/scratch.mjs');

const LATEST = 'RELEASE';
const MAVEN = '3.10.3';
const junit4 = (version) => [`junit:junit:${version}`];
const testng = (version) => [`org.testng:testng:${version}`];
const jupiter = (version) => [`org.junit.jupiter:junit-jupiter:${version}`];
const vintage = (version) => [`org.junit.vintage:junit-vintage-engine:${version}`];

// Before JUnit 6, the platform's versions start with 1.
const platform = (part, version) => [
  `org.junit.platform:junit-platform-${part}:${version.replace(/^5/, '1')}`,
];

const xml = (fields) =>
  Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join('');

function writePom(folder, dependencies, build = '') {
  const listed = dependencies.map((coordinates) => {
    const [groupId, artifactId, version, classifier = ''] = coordinates.split(':');
    return xml({ dependency: xml({ groupId, artifactId, version, classifier }) });
  });
  const properties = xml({
    'maven.compiler.source': 17,
    'maven.compiler.target': 17,
    'project.build.sourceEncoding': 'UTF-8',
  });
  const project = xml({
    modelVersion: '4.0.0',
    groupId: 'example',
    artifactId: 'frameworks',
    version: 1,
    properties,
    dependencies: listed.join(''),
    build,
  });
  writeFileSync(join(folder, 'pom.xml'), xml({ project }));
}

/** Gives the class path of those artifacts and all that they need. */
function download(t, dependencies) {
  const cwd = scratch(t);
  writePom(cwd, dependencies);
  execFileSync('mvn', ['-B', '-q', 'dependency:copy-dependencies'], { cwd, stdio: 'pipe' });
  return join(cwd, 'target/dependency/*');
}

function copySuites(folder, suites) {
  mkdirSync(join(folder, 'src/test/java/frameworks'), { recursive: true });
  for (const suite of suites)
    cpSync(sourceOf(`frameworks/${suite}`), join(folder, `src/test/java/frameworks/${suite}.java`));
}

async function checkMain(t, dependencies, suites, args) {
  const libraries = download(t, dependencies);
  const fill = (folder) =>
    suites.forEach((suite) => compile(folder, `frameworks/${suite}`, libraries));
  const argv = ['java', '-cp', `target/test-classes:${libraries}`, ...args];
  const recording = await recordProject(t, fill, argv);
  await assertSuites(recording, ...suites);
  await assertReplays(recording);
}

describe('a plain main', () => {
  for (const version of ['4.11', LATEST]) {
    const args = ['org.junit.runner.JUnitCore', 'frameworks.FourTest'];
    test(`JUnit 4, ${version}`, (t) => checkMain(t, junit4(version), ['FourTest'], args));
  }
  for (const version of ['5.5.2', '5.14.1', LATEST]) {
    const dependencies = [
      ...jupiter(version),
      ...vintage(version),
      ...platform('console', version),
    ];
    const args = [
      'org.junit.platform.console.ConsoleLauncher',
      ...(version === '5.5.2' ? [] : ['execute']),
      ...['-c', 'frameworks.FourTest', '-c', 'frameworks.FiveTest'],
    ];
    test(`Jupiter and Vintage, ${version}`, (t) =>
      checkMain(t, dependencies, ['FourTest', 'FiveTest'], args));
  }
  for (const version of ['6.9.10', '6.14.3', '7.0.0', '7.4.0', '7.11.0', LATEST]) {
    // Older versions let a parallel test run on past its time limit.
    const parallel = version === LATEST ? ['-parallel', 'methods'] : [];
    const args = ['org.testng.TestNG', ...parallel, '-testclass', 'frameworks.NgTest'];
    test(`TestNG, ${version}`, (t) => checkMain(t, testng(version), ['NgTest'], args));
  }
});

// A POM may not ask for a plugin's latest release, but a download may. That Surefire needs a newer
// Maven than Debian has.
function latestTools(t) {
  const cwd = scratch(t);
  for (const artifact of [
    `org.apache.maven.plugins:maven-surefire-plugin:${LATEST}`,
    `org.apache.maven:apache-maven:${MAVEN}:tar.gz:bin`,
  ]) {
    const options = [`-Dartifact=${artifact}`, '-DoutputDirectory=.'];
    execFileSync('mvn', ['-B', '-q', 'dependency:copy', ...options], { cwd, stdio: 'pipe' });
  }
  execFileSync('tar', ['xf', `apache-maven-${MAVEN}-bin.tar.gz`], { cwd });
  return {
    mvn: join(cwd, `apache-maven-${MAVEN}/bin/mvn`),
    version: /plugin-(.*)\.jar/.exec(readdirSync(cwd).join('\n'))[1],
  };
}

// The first run downloads and compiles, so that the recorded one only tests.
function recordMaven(t, surefire, dependencies, suites, options = []) {
  const plugin = (name, wanted) =>
    xml({ plugin: xml({ artifactId: `maven-${name}-plugin`, version: wanted }) });
  const { mvn, version } = surefire === LATEST ? latestTools(t) : { mvn: 'mvn', version: surefire };
  const plugins = plugin('compiler', '3.13.0') + plugin('surefire', version);
  const fill = (folder) => {
    copySuites(folder, suites);
    writePom(folder, dependencies, xml({ plugins }));
    spawnSync(mvn, ['-B', 'test'], { cwd: folder });
  };
  return recordProject(t, fill, [mvn, '-B', 'test', ...options]);
}

describe('Surefire', () => {
  for (const surefire of ['2.22.2', LATEST]) {
    const five = surefire === LATEST ? LATEST : '5.5.2';
    const rows = { FourTest: junit4(LATEST), FiveTest: jupiter(five), NgTest: testng(LATEST) };
    for (const [suite, dependencies] of Object.entries(rows))
      test(`${surefire}, ${suite}`, async (t) => {
        await assertSuites(await recordMaven(t, surefire, dependencies, [suite]), suite);
      });

    test(`${surefire}, with a rerun`, async (t) => {
      const options = ['-Dsurefire.rerunFailingTestsCount=3'];
      const { file, status } = await recordMaven(
        t,
        surefire,
        junit4(LATEST),
        ['FlakyTest'],
        options,
      );
      const tests = await askForLines('tests', file);
      assert.deepEqual(
        [status, ...tests.map((each) => `${each.status} ${each.attempts}`).sort()],
        [0, 'flaky 3', 'passed 1'],
      );
    });
  }
});

describe('Gradle', { skip: spawnSync('gradle', ['--version']).status !== 0 }, () => {
  const rows = {
    FourTest: ['useJUnit', junit4(LATEST)],
    FiveTest: ['useJUnitPlatform', [...jupiter(LATEST), ...platform('launcher', LATEST)]],
    NgTest: ['useTestNG', testng(LATEST)],
  };
  for (const [suite, [framework, dependencies]] of Object.entries(rows))
    test(suite, async (t) => {
      const jars = download(t, dependencies).replace('/*', '');
      const fill = (folder) => {
        copySuites(folder, [suite]);
        writeFileSync(join(folder, 'settings.gradle'), '');
        writeFileSync(
          join(folder, 'build.gradle'),
          `plugins { id 'java' }
          dependencies { testImplementation fileTree('${jars}') }
          compileTestJava.options.encoding = 'UTF-8'
          test { ${framework}(); include '**/${suite}.class' }`,
        );
      };
      const argv = ['gradle', '--no-daemon', '--offline', 'test'];
      await assertSuites(await recordProject(t, fill, argv), suite);
    });
});

test('libraries with native code replay without their files', async (t) => {
  const libraries = download(t, [
    `org.xerial:sqlite-jdbc:${LATEST}`,
    'io.netty:netty-transport-native-epoll:4.2.22.Final:linux-x86_64',
    `net.java.dev.jna:jna:${LATEST}`,
    `com.github.luben:zstd-jni:${LATEST}`,
    'org.lz4:lz4-java:1.8.0',
    `org.xerial.snappy:snappy-java:${LATEST}`,
    `org.fusesource.jansi:jansi:${LATEST}`,
    'org.jline:jline-native:3.30.0',
  ]);
  const results = {
    sqlite: '420',
    netty: '42',
    jna: '[1, 2, 3]',
    compression: 'true',
    terminals: '0 0',
    fonts: 'true',
  };
  const fill = (folder) => compile(folder, 'native/Libraries', libraries);
  const options = ['-Djava.awt.headless=true', '-cp', `target/test-classes:${libraries}`];
  const argv = ['java', ...options, 'Libraries', ...Object.keys(results)];
  const recording = await recordProject(t, fill, argv);
  for (const [name, result] of Object.entries(results))
    assert.ok(recording.stdout.includes(`${name} ${result}`), recording.stdout + recording.stderr);
  await assertReplays(recording);
});

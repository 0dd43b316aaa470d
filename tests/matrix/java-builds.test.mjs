// Builds of several modules under the real Gradle and Maven, as a user would start them. Gradle
// must be on PATH, and Maven takes its plugins from Maven Central.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';

// A build may download much, and the limit on a wait is read when these modules load.
process.env.REPRISE_PATIENCE_MS ??= String(15 * 60_000);
const { reprise, run } = await import('../e2e/support/command.mjs');
const { JUNIT, writeFiles } = await import('../e2e/support/java.mjs');
const { askForLines } = await import('../e2e/support/questions.mjs');
const { infoOf, withoutSummary } = await import('../e2e/support/record.mjs');
const { scratch } = await import('../e2e/support/scratch.mjs');

const TILL = 'core/src/main/java/shop/Till.java';

const sources = (sourceSet) => ({
  [TILL]: `package shop;
    public class Till { public static int add(int cents) {
      return cents + 1; } }`,
  [`app/src/${sourceSet}/java/shop/TillIT.java`]: `package shop;
    public class TillIT { @org.junit.Test public void adds() {
      org.junit.Assert.assertEquals(7, Till.add(7)); } }`,
});

/** Records a build whose one test fails, and checks that the test's JVM is all that is kept. */
async function recordFailure(t, argv, options) {
  const file = join(scratch(t), 'run.reprise');
  const result = await reprise(['record', '-o', file, '--', ...argv], options);
  assert.equal(result.status, 1, result.stdout + result.stderr);
  assert.doesNotMatch(withoutSummary(stripVTControlCharacters(result.stderr)), /reprise: /);
  const { processes, failures } = await infoOf(file);
  assert.deepEqual([processes.length, failures[0].test], [1, 'shop.TillIT.adds']);
  const hits = await askForLines('log', file, '--at', 'Till.java:3', 'cents');
  assert.deepEqual(
    hits.map(({ url, value }) => [url, value]),
    [[`file://${options.cwd}/${TILL}`, 7]],
  );
  return result;
}

const hasGradle = spawnSync('sh', ['-c', 'command -v gradle']).status === 0;

test('Gradle, from a script, beside a daemon that is running', { skip: !hasGradle }, async (t) => {
  const cwd = scratch(t);
  writeFiles(cwd, {
    ...sources('smoke'),
    'gradle.properties': `org.gradle.daemon=true
      org.gradle.jvmargs=-Xmx400m -XX:+UseParallelGC -XX:TieredStopAtLevel=1
      org.gradle.configuration-cache=true`,
    'settings.gradle': `include 'core', 'app'`,
    'core/build.gradle': `plugins { id 'java' }
      compileJava.options.fork = true`,
    'app/build.gradle': `plugins { id 'java' }
      sourceSets { smoke }
      dependencies { smokeImplementation project(':core'), files('${JUNIT}'.split(':')) }
      tasks.register('smoke', Test) {
        testClassesDirs = sourceSets.smoke.output.classesDirs
        classpath = sourceSets.smoke.runtimeClasspath
      }
      tasks.register('pid') { doLast { println "daemon \${ProcessHandle.current().pid()}" } }`,
  });
  const options = { cwd, env: { GRADLE_USER_HOME: scratch(t) } };
  const daemonsIn = ({ stdout }) => [...stdout.matchAll(/^daemon (\d+)$/gm)].map(([, pid]) => +pid);
  const askDaemon = async () => daemonsIn(await run(['gradle', '--offline', 'pid'], options))[0];
  const usual = await askDaemon();
  t.after(() => process.kill(usual));

  const script = 'gradle --offline pid && gradle --offline --daemon pid smoke';
  const recorded = await recordFailure(t, ['sh', '-c', script], options);
  assert.match(recorded.stdout, /Reusing configuration cache/);
  const [first, second] = daemonsIn(recorded);
  assert.deepEqual([first === usual, second, await askDaemon()], [false, first, usual]);
  assert.throws(() => process.kill(first, 0), { code: 'ESRCH' });
});

const pom = (name, rest) => `<project><modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>${name}</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>${rest}</project>`;

const dependency = (group, name, version) => `<dependency><groupId>${group}</groupId>
  <artifactId>${name}</artifactId><version>${version}</version></dependency>`;

test('Maven, with Failsafe and a module that comes as a jar', async (t) => {
  const cwd = scratch(t);
  writeFiles(cwd, {
    ...sources('test'),
    'pom.xml': pom(
      'all',
      '<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>',
    ),
    'core/pom.xml': pom('core', ''),
    'app/pom.xml': pom(
      'app',
      `<dependencies>
        ${dependency('example', 'core', '1')}${dependency('junit', 'junit', '4.13.2')}
      </dependencies>
      <build><plugins><plugin>
        <artifactId>maven-failsafe-plugin</artifactId><version>3.5.2</version>
        <executions><execution>
          <goals><goal>integration-test</goal><goal>verify</goal></goals>
        </execution></executions>
      </plugin></plugins></build>`,
    ),
  });
  const argv = ['mvn', '-B', 'verify'];
  // Without reuse, Maven's own JVM loads the tests to list them.
  await t.test('in a fork', () => recordFailure(t, [...argv, '-DreuseForks=false'], { cwd }));
  await t.test("in Maven's own JVM", () => recordFailure(t, [...argv, '-DforkCount=0'], { cwd }));

  await t.test('says so if it could not foresee that', async () => {
    const file = join(scratch(t), 'run.reprise');
    const command = ['record', '-o', file, '--', ...argv, '-DforkCount=00'];
    const { stderr } = await reprise(command, { cwd });
    assert.match(stderr, /Maven ran tests in its own JVM, which needs --build-tools/);
  });
});

// JVMs as builds start them: with options from anywhere, sources anywhere, and tools that look on.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { REPRISE, reprise, run, start } from './support/command.mjs';
import { JAVAC, compile, recordJava, writeFiles } from './support/java.mjs';
import { ask, askForLines } from './support/questions.mjs';
import { assertReplays, infoOf, recordProject, withoutSummary } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

// In a container, sysinfo() tells of the host, while HotSpot goes by the container's limit.
const LARGE_HOST = `#include <sys/sysinfo.h>
int sysinfo(struct sysinfo *host) {
  *host = (struct sysinfo){.totalram = 1 << 20, .mem_unit = 1 << 20};
  return 0;
}`;

test('options from every place, a container, jstack and jcmd leave the replay exact', async (t) => {
  const cwd = scratch(t);
  writeFiles(cwd, {
    'host.c': LARGE_HOST,
    'my options': `-XX:+UseG1GC -XX:+UseStringDeduplication '-Dfirst=a file' -Dlast=early`,
    flags: '# a comment\n+UseG1GC MaxRAMPercentage=10.0',
    arguments:
      '-XX:-UnlockDiagnosticVMOptions -Dcup=🍵 -XX:Flags=flags -XX:SharedArchiveFile=none.jsa -XX:G1HeapRegionSize=2m',
  });
  execFileSync('cc', ['-shared', '-fPIC', '-o', 'host.so', 'host.c'], { cwd });
  const file = join(cwd, 'run.reprise');
  const environment = [
    `LD_PRELOAD=${cwd}/host.so`,
    'JAVA_TOOL_OPTIONS=-XX:VMOptionsFile="my options"',
    '_JAVA_OPTIONS=-XX:-UseG1GC -XX:+UseParallelGC -Dlast=late',
  ];
  const java = [
    'env',
    'LC_ALL=C.UTF-8',
    ...environment,
    ...compile(cwd, 'Watched'),
    '@arguments',
    'Watched',
  ];
  const command = start(t, [REPRISE, 'record', '-o', file, '--', ...java], { cwd });
  const [, pid] = await command.expect('stdout', /^pid (\d+)\n/m);
  assert.match((await run(['jstack', '-l', pid])).stdout, /at Watched\.main/);
  assert.match((await run(['jcmd', pid, 'VM.system_properties'])).stdout, /^last=late$/m);
  command.child.stdin.end();

  const recording = { ...(await command.finish()), file };
  assert.match(recording.stdout, /^from a file, late$/m);
  assert.match(
    recording.stdout,
    /^\[\+UseG1GC, .*, -Dfirst=a file, .*, -Dcup=🍵, .*, -Dlast=late\]$/m,
  );
  assert.equal(
    withoutSummary(recording.stderr),
    environment
      .slice(1)
      .map((variable) => `Picked up ${variable.replace('=', ': ')}\n`)
      .join(''),
  );
  await assertReplays(recording);
});

test('the Flight Recorder is named, and works', async (t) => {
  const { file, stdout, stderr } = await recordJava(t, 'Watched', ['Watched$Flight']);
  assert.equal(stdout, 'RUNNING\n');
  assert.match(stderr, /stops early: it started the Flight Recorder/);
  assert.doesNotMatch((await reprise(['verify', file])).stderr, /diverged/);
});

test("a program that reads a JVM's counters is warned of", async (t) => {
  const opens = '--add-exports=java.base/jdk.internal.perf=ALL-UNNAMED';
  const { stdout, stderr } = await recordJava(t, 'Watched', [opens, 'Watched$Counters']);
  assert.equal(stdout, 'cafec0c0\n');
  assert.match(stderr, /mapped a JVM's hsperfdata/);
});

test('each process has the source of its own module, wherever that lies', async (t) => {
  const till = `package shop;
    class Till { public static void main(String[] args) {
      System.out.println(args[0]); } }`;
  const sources = ['tea/src/smokeTest/java/Till.java', 'rum/src/main/java/shop/Till.java'];
  const classes = ['tea/build/classes/java/smokeTest', 'rum/target/classes'];
  const fill = (cwd) => {
    writeFiles(cwd, Object.fromEntries(sources.map((path) => [path, till])));
    execFileSync(JAVAC[0], [...JAVAC.slice(1), '-d', classes[0], sources[0]], { cwd });
    cpSync(join(cwd, classes[0]), join(cwd, classes[1]), { recursive: true });
  };
  const script = classes.map((path, index) => `java -cp ${path} shop.Till ${index}`).join(';');
  const { file, folder } = await recordProject(t, fill, ['sh', '-c', `java -version;${script}`]);
  assert.equal((await ask('stack', file, '--at', 'start')).threads[0].process, 2);
  for (const [index, source] of sources.entries()) {
    const hits = await askForLines('log', file, '--at', `${source}:3`, 'args[0]');
    assert.deepEqual(
      hits.map(({ url, value }) => [url, value]),
      [[`file://${folder}/${source}`, `${index}`]],
    );
  }
});

test("Gradle's client gets daemons of its own, and only what it starts is recorded", async (t) => {
  const client = `package org.gradle.launcher;
    public class GradleMain { public static void main(String[] args) throws Exception {
      System.out.println(String.join(" ", args));
      var log = new java.io.File(args[2].split("=")[1], "daemon.log");
      var daemon = new ProcessBuilder("sleep", "600").redirectOutput(log).start();
      System.out.println(daemon.pid());
      new ProcessBuilder("java", "-version").start().waitFor();
      new ProcessBuilder("node", "-e", "").start().waitFor(); } }`;
  const fill = (cwd) => {
    writeFiles(cwd, { 'GradleMain.java': client });
    execFileSync(JAVAC[0], [...JAVAC.slice(1), '-d', '.', 'GradleMain.java'], { cwd });
  };
  const argv = ['java', '-cp', '.', 'org.gradle.launcher.GradleMain', '--daemon', 'test'];
  const { file, stdout, stderr } = await recordProject(t, fill, argv);
  const [, registry, daemon] = /^--daemon test -D\S+registry\.base=(\S+) \S+\n(\d+)\n$/.exec(
    stdout,
  );
  assert.equal(existsSync(registry), false);
  assert.throws(() => process.kill(Number(daemon), 0), { code: 'ESRCH' });
  assert.equal(withoutSummary(stderr), '');
  const { processes } = await infoOf(file);
  assert.deepEqual(
    processes.map(({ runtime }) => runtime.split(' ')[0]),
    ['node'],
  );
});

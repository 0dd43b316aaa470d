// Java agents are recorded as part of the program, and the debugger follows what they change.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise, start } from './support/command.mjs';
import { JAVAC, compile, linesOf, sourceOf } from './support/java.mjs';
import { ask, askForLines } from './support/questions.mjs';
import { assertReplays, recordProject } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';

const line = linesOf('Agents');
const MANIFEST = `Premain-Class: Agents
Agent-Class: Agents
Can-Redefine-Classes: true
Can-Retransform-Classes: true
Boot-Class-Path: early%20boot.jar
`;

function fill(cwd) {
  const tool = ([name, ...args]) => execFileSync(name, args, { cwd, stdio: 'pipe' });
  compile(cwd, 'Agents');
  const source = readFileSync(sourceOf('Agents'), 'utf8');
  writeFileSync(join(cwd, 'Agents.java'), source.replaceAll(/\/\* wrapped: (.*?) \*\//g, '$1'));
  tool([...JAVAC, '-d', 'wrapped', 'Agents.java']);
  renameSync(join(cwd, 'Agents.java'), join(cwd, 'wrapped.txt'));
  mkdirSync(join(cwd, 'boot classes'));
  const inFolder = (folder) => join(cwd, folder, 'InFolder.class');
  renameSync(inFolder('target/test-classes'), inFolder('boot classes'));
  writeFileSync(join(cwd, 'manifest'), MANIFEST);
  tool(['jar', 'cfm', 'agent.jar', 'manifest']);
  tool(['jar', 'cf', 'early boot.jar', '-C', 'wrapped', 'InEarlyJar.class']);
  tool(['jar', 'cf', 'late.jar', '-C', 'wrapped', 'InLateJar.class']);
}

test('agents that start with the JVM, attach to it and redefine its classes', async (t) => {
  const options = [
    '-javaagent:agent.jar=early',
    '-Djdk.attach.allowAttachSelf',
    '-Xbootclasspath/a:boot classes/',
  ];
  const argv = ['java', ...options, '-cp', 'target/test-classes', 'Agents'];
  const recording = await recordProject(t, fill, argv);
  const { file, stdout } = recording;

  await t.test('see the classes as they were compiled, and a replay runs them again', async () => {
    assert.match(
      stdout,
      /^premain early\n.*\nreads false true\nagentmain late on Attach Listener\n/,
    );
    assert.deepEqual(stdout.match(/(?<=as compiled: ).*/g), ['true', 'true', 'true']);
    assert.match(
      stdout,
      /\nInFolder by null\nInEarlyJar by null\nInLateJar by null\n-?\d+\nfalse\n/,
    );
    assert.match(stdout, /\n1000\n2000\n3007\n$/);
    // HotSpot prints this warning itself, off the tape.
    const stderr = recording.stderr.replace(/^.* VM warning: Sharing .*\n/gm, '');
    await assertReplays({ ...recording, stderr });
  });

  await t.test('a line is hit before a redefinition, during it and after it', async () => {
    const hits = await askForLines('log', file, '--at', `Agents.java:${line('returns')}`, 'cents');
    assert.deepEqual(
      hits.map(({ value }) => value),
      [1000, 2000, 3007],
    );
    for (const { point } of hits.slice(1)) {
      const [frame] = (await ask('stack', file, '--at', point)).threads[0].frames;
      assert.deepEqual([frame.function, frame.line], ['Price.of', line('returns')]);
    }
  });

  await t.test("a Java debugger's breakpoint and variables outlast the redefinition", async (t) => {
    const { jdwpPort } = await serve(t, file, ['--at', 'start']);
    const jdb = start(t, ['jdb', '-attach', `127.0.0.1:${jdwpPort}`]);
    const tell = (command, answer) => {
      jdb.child.stdin.write(`${command}\n`);
      return jdb.expect('stdout', answer);
    };
    await jdb.expect('stdout', /main\[1\]/);
    await tell(`stop at Price:${line('returns')}`, /Deferring/);
    for (const cents of ['1000', '2000', '3007']) {
      await tell('cont', RegExp(`Price.of\\(\\), line=${line('returns')} [^]*main\\[1\\]`));
      assert.equal((await tell('print cents', /cents = (\w+)\n/))[1], cents);
    }
  });

  await t.test('the failure is found after Thread and Throwable were retransformed', async () => {
    const { threads } = await ask('stack', file);
    const [frame] = threads[0].frames;
    assert.ok(!threads.some(({ name }) => name === 'Attach Listener'));
    assert.deepEqual([frame.function, frame.line], ['Agents.main', line('throws')]);
    assert.match(recording.stderr, /^reprise: failed: .*: sold out/m);
  });
});

test('a native agent is named, and the program runs on', async (t) => {
  const cwd = scratch(t);
  writeFileSync(join(cwd, 'agent.c'), 'int Agent_OnLoad(void) { return 0; }');
  execFileSync('cc', ['-shared', '-o', 'agent.so', 'agent.c'], { cwd });
  const argv = ['java', `-agentpath:${cwd}/agent.so`, '--version'];
  const { status, stdout, stderr } = await reprise(['record', '--', ...argv], { cwd });
  assert.deepEqual([status, /Runtime Environment/.test(stdout)], [0, true]);
  assert.match(stderr, /agent\.so, which reprise cannot follow/);
});

// Runs test files against a build of reprise that has sanitizers. A report from any process fails
// the file, even if its tests passed. REPRISE_SANITIZER is "asan", which includes UBSan, or "tsan".
// REPRISE_SANITIZED_FILES may limit it to some files, with spaces between them.
import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

function reportAndRemove(folder) {
  for (const name of readdirSync(folder)) {
    console.error(readFileSync(join(folder, name), 'utf8'));
    process.exitCode = 1;
  }
  rmSync(folder, { recursive: true });
}

/** Returns the path of the sanitized program below `build`, if this test file is to use one. */
export function useSanitizer(build) {
  const sanitizer = process.env.REPRISE_SANITIZER;
  const names = process.env.REPRISE_SANITIZED_FILES?.split(' ').map((path) => basename(path));
  if (!sanitizer || (names && !names.includes(basename(process.argv[1])))) return;
  const folder = mkdtempSync(join(tmpdir(), 'reprise-reports-'));
  process.on('exit', () => reportAndRemove(folder));

  // A command leaves its memory to the kernel when it ends, so leaks are not reported.
  const log = `log_path=${join(folder, 'report')}`;
  process.env.ASAN_OPTIONS = `${log}:detect_leaks=0:quarantine_size_mb=16`;
  process.env.UBSAN_OPTIONS = `${log}:print_stacktrace=1`;
  process.env.TSAN_OPTIONS = log;
  return join(build, `tests/sanitized/reprise-${sanitizer}`);
}

// Starts the DevTools frontend, whose files lie beside this one once they are built in. It reads its
// settings as it is imported, and lays out its panels only after this has run.
import './firefox.js';
import './settings.js';
import './names.js';
import './entrypoints/js_app/js_app.js';
import './copies.js';
import './stacks.js';
import './viewer.js';
import './call-lines.js';
import './why.js';
import './network.js';
// @ts-expect-error: the frontend has no types
import { ViewManager } from './ui/legacy/legacy.js';

// These ask for what a replay does not have.
for (const view of [
  'network.blocked-urls',
  'network.config',
  'timeline',
  'heap-profiler',
  'live-heap-profile',
  'coverage',
]) {
  ViewManager.maybeRemoveViewExtension(view);
}

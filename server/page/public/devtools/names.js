// reprise itself shows and takes names as they were written. DevTools would guess at them as well,
// from the scopes that they find in a script, and would turn `add` into the module that exports it.
// So they are told that no script has scopes.
// @ts-expect-error: the frontend has no types
import { FormatterWorkerPool } from './models/formatter/formatter.js';

FormatterWorkerPool.FormatterWorkerPool.prototype.javaScriptScopeTree = () => Promise.resolve(null);

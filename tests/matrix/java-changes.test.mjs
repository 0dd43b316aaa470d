// Every kind of write, of which the end-to-end test tries a few.
process.env.REPRISE_ALL_CHANGES = '1';
await import('../e2e/java-changes.test.mjs');

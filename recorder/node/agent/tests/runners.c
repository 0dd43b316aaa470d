// The test runners that reprise knows. Each has a file of its own, and a row here.
#include "recorder/node/agent/tests/probes.h"

extern const struct probe ava_probes[], cucumber_probes[], jasmine_probes[], jest_probes[],
    mocha_probes[], node_test_probes[], playwright_probes[], uncaught_probes[], vitest_probes[];

const struct probe *const runner_probes[] = {
    ava_probes,       cucumber_probes,   jasmine_probes,  jest_probes,   mocha_probes,
    node_test_probes, playwright_probes, uncaught_probes, vitest_probes, NULL,
};

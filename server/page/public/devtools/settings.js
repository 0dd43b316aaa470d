// What DevTools start with, until the user changes it.
const FIRST_SETTINGS = {
  'skip-stack-frames-pattern': [{ pattern: '/node_modules/|^node:' }],
  'sources-panel-split-view-state': { vertical: { size: 420 } },
};

for (const [name, value] of Object.entries(FIRST_SETTINGS)) {
  if (!localStorage.getItem(name)) localStorage.setItem(name, JSON.stringify(value));
}

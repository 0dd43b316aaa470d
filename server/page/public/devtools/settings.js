// The source needs most of a small screen.
const shareOfWidth = (/** @type {number} */ share) => Math.round(parent.innerWidth * share);

// What DevTools start with, until the user changes it.
const FIRST_SETTINGS = {
  'skip-stack-frames-pattern': [
    { pattern: '/node_modules/|^node:' },
    { pattern: '^java:/(javax?|jdk|sun|junit|org/(junit|testng|gradle|apache/maven))/' },
  ],
  'sidebar-position': 'right',
  'sources-panel-split-view-state': { vertical: { size: Math.min(420, shareOfWidth(0.22)) } },
  'sources-panel-navigator-split-view-state': {
    vertical: {
      size: Math.min(240, shareOfWidth(0.13)),
      showMode: parent.innerWidth < 1200 ? 'OnlyMain' : 'Both',
    },
  },
};

for (const [name, value] of Object.entries(FIRST_SETTINGS)) {
  if (!localStorage.getItem(name)) localStorage.setItem(name, JSON.stringify(value));
}

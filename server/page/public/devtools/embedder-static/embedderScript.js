// The DevTools frontend runs this first. It gives the settings that suit the room that it has here,
// and leaves alone those that the user has changed.
for (const [name, value] of Object.entries({
  'sources-panel-split-view-state': { vertical: { size: 400 } },
})) {
  if (!localStorage.getItem(name)) localStorage.setItem(name, JSON.stringify(value));
}

// The Network panel. Listing the exchanges takes replays, so that waits until the panel is opened.
// Going back takes exchanges away, and an exchange's initiator leads to the moment of its call.
// @ts-expect-error: the frontend has no types
import { InspectorBackend } from './core/protocol_client/protocol_client.js';
// @ts-expect-error: the frontend has no types
import { NetworkManager, NetworkRequest, TargetManager } from './core/sdk/sdk.js';
// @ts-expect-error: the frontend has no types
import { NetworkLog } from './models/logs/logs.js';
import { ask, tellPage } from './server.js';
// @ts-expect-error: the frontend has no types
import { ContextMenu, EmptyWidget, Toolbar, ViewManager } from './ui/legacy/legacy.js';

/**
 * @typedef {object} Initiator
 * @property {string} point
 * @property {'client' | 'server'} side
 * @property {boolean} isGuess
 * @property {string} [url]
 * @property {number} [lineNumber]
 */

const { inspectorBackend } = InspectorBackend;
inspectorBackend.registerEvent('Network.requestsWithdrawn', ['requestIds']);
inspectorBackend.registerEvent('Network.listed', ['count', 'notes', 'error']);

// DevTools would enable the domain as they connect, and send settings that are for a browser.
const agent = inspectorBackend.agentPrototypes.get('Network');
for (const method of [
  'enable',
  'disable',
  'setAttachDebugStack',
  'clearAcceptedEncodingsOverride',
]) {
  agent[`invoke_${method}`] = async () => ({ getError() {} });
}

/** What the panel says while it is empty. */
let hint = ['Finding the HTTP exchanges…', 'This takes a replay of each process that has any.'];
let refreshHint = () => {};

/** @param {{ count?: number, notes?: string[], error?: string }} news */
function listed({ count, notes, error }) {
  if (error) hint = ['The exchanges cannot be listed', error];
  else if (count) hint = ['No exchanges up to the present', `The whole run has ${count}.`];
  else hint = ['This run has no HTTP exchanges', ''];
  refreshHint();
  for (const note of notes ?? []) tellPage('notice', note);
}

/** @param {any} panel @param {any} dispatcher @param {string[]} requestIds */
function withdraw(panel, dispatcher, requestIds) {
  const log = NetworkLog.NetworkLog.instance();
  for (const id of requestIds) {
    for (const request of log.requestsForId(id)) {
      request.finished = true;
      log.removeRequest(request);
      if (panel.currentRequest === request) panel.hideRequestPanel();
    }
  }
  // This forgets the finished ones, whose ids can then come again.
  dispatcher.clearRequests();
  if (!log.requests().length) return log.reset(true);
  panel.networkLogView.invalidateAllItems();
  panel.networkOverview.reset();
  for (const request of log.requests()) panel.networkOverview.updateRequest(request);
  panel.overviewPane.scheduleUpdate();
}

/** @param {any} panel */
function enable(panel) {
  const target = TargetManager.TargetManager.instance().rootTarget();
  const { dispatcher } = target.model(NetworkManager.NetworkManager);
  target.registerNetworkDispatcher({
    listed,
    /** @param {{ requestIds: string[] }} news */
    requestsWithdrawn: ({ requestIds }) => withdraw(panel, dispatcher, requestIds),
  });
  ask('Network.enable').catch(({ message }) => listed({ error: message }));
}

/** @param {Initiator} initiator */
function linkToCall({ point, side, isGuess, url, lineNumber = 0 }) {
  const name =
    url &&
    decodeURIComponent(url.slice(url.lastIndexOf('/') + 1).replace(/%(?![\dA-F]{2})/gi, '%25'));
  const place = name ? `${name}:${lineNumber + 1}` : 'its first event';
  const link = document.createElement('button');
  link.className = 'devtools-link text-button link-style';
  link.textContent = `${side === 'server' ? 'served at ' : ''}${place}${isGuess ? ' (a guess)' : ''}`;
  link.title = `Go to ${side === 'server' ? 'where it was taken' : 'the call'}, in process ${point.split('.')[0]}`;
  // The list would take these to open the exchange.
  link.addEventListener('mousedown', (event) => event.stopPropagation());
  link.addEventListener('keydown', (event) => event.key === 'Enter' && event.stopPropagation());
  link.addEventListener('click', () => tellPage('go-to', point));
  return link;
}

/** Recording, clearing, caching and throttling mean nothing here. @param {any} panel @param {any} item */
function isForBrowser(panel, item) {
  const log = `${item.element.getAttribute('jslog')} ${item.element.jslogContext}`;
  return (
    item === panel.throttlingSelect ||
    item instanceof Toolbar.ToolbarSettingCheckbox ||
    /network(\.toggle-recording|\.clear|-conditions)/.test(log)
  );
}

/** @param {any} panel the module, which is loaded only now */
function adapt({ NetworkDataGridNode, NetworkLogView, NetworkPanel }) {
  const { prototype: node } = NetworkDataGridNode.NetworkRequestNode;
  const { renderInitiatorCell } = node;
  /** @param {HTMLElement} cell */
  node.renderInitiatorCell = function (cell) {
    const initiator = this.request().initiator();
    if (initiator?.point) cell.append(linkToCall(initiator));
    else renderInitiatorCell.call(this, cell); // It comes from a HAR file.
  };

  NetworkLogView.NetworkLogView.prototype.showRecordingHint = function () {
    this.hideRecordingHint();
    this.recordingHint = new EmptyWidget.EmptyWidget(...hint);
    this.recordingHint.element.classList.add('network-status-pane');
    this.recordingHint.show(this.element);
    this.setHidden(true);
    refreshHint = () => this.recordingHint && this.showRecordingHint();
  };

  const panel = NetworkPanel.NetworkPanel.instance();
  const toolbar = panel.panelToolbar;
  for (const item of toolbar.items.filter((/** @type {any} */ each) => isForBrowser(panel, each))) {
    toolbar.removeToolbarItem(item);
  }
  toolbar.hideSeparatorDupes();
  return panel;
}

ViewManager.maybeRemoveViewExtension('network');
ViewManager.registerViewExtension({
  location: 'panel',
  id: 'network',
  title: () => 'Network',
  commandPrompt: () => 'Show Network',
  order: 40,
  async loadView() {
    // @ts-expect-error: the frontend has no types
    const panel = adapt(await import('./panels/network/network.js'));
    enable(panel);
    return panel;
  },
});

ContextMenu.registerProvider({
  contextTypes: () => [NetworkRequest.NetworkRequest],
  loadProvider: async () => ({
    /** @param {Event} event @param {any} menu @param {any} request */
    appendApplicableItems(event, menu, request) {
      const point = request.initiator()?.point;
      if (point) menu.headerSection().appendItem('Go to the call', () => tellPage('go-to', point));
    },
  }),
});

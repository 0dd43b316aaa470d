// `./dev test` checks each behaviour once. `./dev matrix` sets REPRISE_THOROUGH, and so also repeats
// it under more runners and with larger inputs.
export const IS_THOROUGH = Boolean(process.env.REPRISE_THOROUGH);

/** Gives a filter that drops these names unless the run is thorough. It takes entries too. */
export const leavingToMatrix =
  (...names) =>
  (item) =>
    IS_THOROUGH || !names.includes(Array.isArray(item) ? item[0] : item);

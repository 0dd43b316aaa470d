// Prints results a row at a time, since each can take minutes.
const WIDTHS = [19, 12, 22, 9, 17];

function printLine(...cells) {
  console.log(
    cells
      .map((cell, index) => cell.padEnd(WIDTHS[index] ?? 0))
      .join('')
      .trimEnd(),
  );
}

export const isMet = ({ measured, limit = Infinity }) => measured <= limit;

export function printHeading() {
  printLine('row', 'measured', 'against', 'ratio', 'target', 'met');
}

export function printResult(name, result) {
  const { measured, reference, against, target, unit = 'ms' } = result;
  const amount = (value) => `${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
  const ratio = measured / reference;
  printLine(
    name,
    amount(measured),
    `${against} ${amount(reference)}`,
    `${ratio.toFixed(ratio < 1 ? 3 : ratio < 2 ? 2 : 1)}x`,
    ...(target ? [target, isMet(result) ? 'yes' : 'NO'] : ['none']),
  );
}

export function printFailure(name, error) {
  printLine(name, `failed: ${(error.cause?.message ?? error.message).trim()}`);
}

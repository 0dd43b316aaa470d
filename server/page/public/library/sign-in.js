// This form stands at the address that was asked for, so loading that again leads on.
import { byId } from '../dom.js';
import { Refusal, UNAUTHORIZED, ask } from './api.js';

const WRONG = 'That is not this library’s token.';

/** Resolves to what went wrong, if anything. @param {string} token */
async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) return WRONG;
  try {
    await ask('session', { method: 'POST', headers: { Authorization: `Bearer ${token}` } });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.status === UNAUTHORIZED ? WRONG : error.message;
  }
  return ask('library').then(
    () => '',
    () => 'The browser did not keep the cookie. Allow cookies for this site.',
  );
}

byId('form').addEventListener('submit', async (event) => {
  event.preventDefault();
  const field = byId('token', HTMLInputElement);
  const trouble = await signIn(field.value.trim());
  byId('trouble').textContent = trouble;
  if (trouble) field.select();
  else location.reload();
});

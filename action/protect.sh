#!/usr/bin/env bash
# Decides in which form a run may become an artifact, before the work of recording or redacting it:
#   plain, encrypted
#   public     not at all, because anyone could download it
#   no-keys    not at all, because it was to be encrypted and cannot be
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

is_supported_runner || exit 0

if ! has_recipients; then
  # An event that does not tell leaves IS_PRIVATE empty, and then the repository may be public.
  if [[ $IS_PRIVATE == true || $UNENCRYPTED == true || $ARTIFACT == false ]]; then
    set_output form plain
  else
    set_output form public
  fi
elif ! starts age; then
  annotate warning "no artifact will be uploaded, because encrypting needs the program age; install\
 it in an earlier step, as with: sudo apt-get install -y age"
  set_output form no-keys
elif ! encrypt /dev/null >/dev/null; then
  annotate warning "no artifact will be uploaded, because age cannot use the recipients; the log\
 says why. Each is a public key that starts with age1, ssh-ed25519 or ssh-rsa, on a line of its own."
  set_output form no-keys
else
  set_output form encrypted
fi

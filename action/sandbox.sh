#!/usr/bin/env bash
# Makes bubblewrap usable. What fails here is left to spillgate, which names the cause and starts nothing.
set -uo pipefail
if [ "$(uname)" != Linux ]; then exit 0; fi

as_root() {
  if command -v sudo >/dev/null; then sudo -n "$@"; else "$@"; fi
}

if ! command -v bwrap >/dev/null; then
  install=(apt-get install --yes --quiet --no-install-recommends bubblewrap)
  # The package lists of a runner's image are mostly recent enough, and updating them is slow.
  as_root "${install[@]}" || { as_root apt-get update --quiet && as_root "${install[@]}"; }
fi

# On Ubuntu 24.04, AppArmor takes the capabilities from the user namespaces that bubblewrap needs. GitHub discards
# a hosted runner after the job. Any other machine's settings are its owner's to change.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && command -v sudo >/dev/null; then
  sudo -n sysctl --quiet --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
fi
exit 0

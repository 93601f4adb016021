#!/usr/bin/env bash
# Runs a command where it may mount small file systems that no other process sees and that end with it.
# ORLOP_TEST_MOUNTS says whether this machine allows that.
set -euo pipefail

for how in "--mount" "--map-root-user --mount"; do
  if unshare $how mount -t tmpfs tmpfs "${TMPDIR:-/tmp}" 2>/dev/null; then
    ORLOP_TEST_MOUNTS=1 exec unshare $how "$@"
  fi
done
exec "$@"

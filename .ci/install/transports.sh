#!/usr/bin/env bash
set -euo pipefail
.ci/apt-install curl nghttp2-client python3-venv
[ -x target/aioquic/bin/pip ] || python3 -m venv target/aioquic
target/aioquic/bin/pip install --quiet --disable-pip-version-check aioquic==1.7.2

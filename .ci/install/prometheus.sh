#!/usr/bin/env bash
set -euo pipefail
.ci/apt-install prometheus

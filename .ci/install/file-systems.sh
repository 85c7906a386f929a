#!/usr/bin/env bash
set -euo pipefail
.ci/apt-install attr exfat-fuse exfatprogs ntfs-3g

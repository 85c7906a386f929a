'use strict'
// Refuses to run inside an ES module bundle, where the package cannot find its own files.
// Each entry requires this first, since in such a bundle even requiring one of Node's modules may throw.

if (typeof __dirname === 'undefined') {
  const message =
    'A bundler has moved unode-rs away from its binary.\n' +
    "Keep unode-rs out of bundles: mark it as external, as with esbuild's --external:unode-rs."
  throw Object.assign(new Error(message), { code: 'UNODE_ADDON_MISSING' })
}

/**
 * Loading this module makes `node:http` and `node:https` create their servers on the engine:
 * `node -r unode-rs/register app.js`, or `--import`. It reads flags from `UNODE_OPTIONS`, and exports nothing.
 */
export {}

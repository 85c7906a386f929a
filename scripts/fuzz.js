'use strict'
// Runs each target of fuzz/ for the given number of seconds. It needs `cargo install cargo-fuzz`.

const { outputOf, run } = require('./run')

const seconds = Number(process.argv[2] ?? 60)
if (!Number.isInteger(seconds) || seconds < 1) throw new Error('Give a whole number of seconds for each target')

for (const target of outputOf('cargo', ['fuzz', 'list']).trim().split(/\s+/)) {
  // The engine has no unsafe code for a sanitizer to watch, and without one stable Rust will do.
  const flags = ['--sanitizer=none', '--debug-assertions']
  run('cargo', [
    'fuzz',
    'run',
    ...flags,
    target,
    '--',
    `-max_total_time=${seconds}`,
    '-timeout=10',
    '-verbosity=0',
    '-print_final_stats=1',
  ])
}

'use strict'
// Stands in for PM2's wrapper, which names the program in the environment and needs the main thread.

process.chdir(__dirname)
require(process.env.pm_exec_path)

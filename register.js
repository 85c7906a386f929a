'use strict'
// The preload, for a command that names it by its path. Node reads `exports` only for a package's name.

require('./lib/register')

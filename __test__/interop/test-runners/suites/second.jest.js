'use strict'
// Each file has a module registry of its own, and loads the preload again.

require('./cases')(test, jest)

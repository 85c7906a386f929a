// Vitest leaves an installed package to Node's loader. This does the same for the checkout.

import { createRequire } from 'node:module'

createRequire(import.meta.url)('../../../../register')

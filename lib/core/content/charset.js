'use strict'
// Bytes as text, through the engine: a byte order mark, else the declared charset, else UTF-8. `decodeText` throws
// an error whose message continues a sentence about the text, as in "is not valid UTF-8".

const { decodeText, encodingOf } = require('../../native')

module.exports = { decodeText, encodingOf }

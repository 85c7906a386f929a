'use strict'
// An HTTP/2 client that sends frames as they are written, for what Node's own will not send.

const { until } = require('../support/client')

const Type = { DATA: 0, HEADERS: 1, RESET: 3, SETTINGS: 4, GOAWAY: 7 }
const [END_STREAM, END_HEADERS] = [1, 4]
const PREFACE = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'
const REQUEST = { ':method': 'GET', ':scheme': 'http', ':authority': 'localhost', ':path': '/' }

function frame(type, flags, stream, payload = '') {
  const header = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, 0])
  header.writeUIntBE(payload.length, 0, 3)
  header.writeUInt32BE(stream, 5)
  return header.toString('latin1') + payload
}

/** Fields as HPACK literals, each under 127 bytes. One that is `undefined` is left out. */
function headFrame(stream, fields = {}, endsStream = true) {
  const counted = (text) => String.fromCharCode(text.length) + text
  const present = Object.entries({ ...REQUEST, ...fields }).filter(([, value]) => value !== undefined)
  const block = present.map(([name, value]) => `\0${counted(name)}${counted(value)}`).join('')
  return frame(Type.HEADERS, END_HEADERS | (endsStream ? END_STREAM : 0), stream, block)
}

const cancelFrame = (stream) => frame(Type.RESET, 0, stream, '\0\0\0\x08')
const OPENING = PREFACE + frame(Type.SETTINGS, 0, 0)

/** The whole frames that a `Wire` has received. `code` is the error code of a RESET or GOAWAY. */
function framesOf(wire) {
  const frames = []
  for (let rest = Buffer.from(wire.text, 'latin1'); rest.length >= 9; ) {
    const [size, type] = [9 + rest.readUIntBE(0, 3), rest[3]]
    if (rest.length < size) break
    const code = type === Type.RESET || type === Type.GOAWAY ? rest.readUInt32BE(type === Type.RESET ? 9 : 13) : null
    frames.push({ type, stream: rest.readUInt32BE(5), code, text: rest.toString('latin1', 9, size) })
    rest = rest.subarray(size)
  }
  return frames
}

const frameFrom = (wire, type, stream = 0) =>
  until(() => framesOf(wire).find((each) => each.type === type && each.stream === stream), `frame ${type}`)

module.exports = { Type, OPENING, END_STREAM, frame, headFrame, cancelFrame, framesOf, frameFrom }

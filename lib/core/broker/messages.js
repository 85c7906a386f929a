'use strict'
// What instances send each other. Those of two releases meet in every rolling update, so a reader
// skips a kind of record that it does not know, and any other change needs a new version.
//
// A message is `[version: u8, sender: 16 bytes]` and then records. A record is
// `[kind: u8, flags: u8, name length: u32, data length: u32]`, its name and its data, in big-endian order.

const VERSION = 1
const SENDER_SIZE = 16
const RECORD_HEAD = 10

/** The name of a publication is its topic. That of a purge is its path and the data its tag, which may be empty. */
const Kind = Object.freeze({ PUBLICATION: 1, PURGE: 2 })
/** Of a publication. */
const Flag = Object.freeze({ BINARY: 1, COMPRESS: 2 })

/** @typedef {{ kind: number, flags: number, name: Buffer, data: Buffer }} BrokerRecord */

/**
 * @param {number} kind
 * @param {number} flags
 * @param {string | Uint8Array} name
 * @param {string | Uint8Array} data
 */
function packRecord(kind, flags, name, data) {
  const [nameLength, dataLength] = [Buffer.byteLength(name), Buffer.byteLength(data)]
  const record = Buffer.allocUnsafe(RECORD_HEAD + nameLength + dataLength)
  record[0] = kind
  record[1] = flags
  record.writeUInt32BE(nameLength, 2)
  record.writeUInt32BE(dataLength, 6)
  put(record, name, RECORD_HEAD)
  put(record, data, RECORD_HEAD + nameLength)
  return record
}

/**
 * @param {Buffer} record
 * @param {string | Uint8Array} part
 * @param {number} at
 */
const put = (record, part, at) => (typeof part === 'string' ? record.write(part, at) : record.set(part, at))

/**
 * @param {Uint8Array} sender
 * @param {Buffer[]} records
 */
const packMessage = (sender, records) => Buffer.concat([Buffer.of(VERSION), sender, ...records])

/**
 * The records of a message, or none if `reader` has sent it. Throws if it cannot be read to its end.
 * @param {Buffer} message
 * @param {Uint8Array} reader
 * @returns {BrokerRecord[]}
 */
function readMessage(message, reader) {
  if (message[0] !== VERSION) throw new Error(`its version is not ${VERSION}`)
  const records = []
  let at = 1 + SENDER_SIZE
  if (message.subarray(1, at).equals(reader)) return []
  while (at + RECORD_HEAD <= message.length) {
    const nameEnd = at + RECORD_HEAD + message.readUInt32BE(at + 2)
    const end = nameEnd + message.readUInt32BE(at + 6)
    const [name, data] = [message.subarray(at + RECORD_HEAD, nameEnd), message.subarray(nameEnd, end)]
    records.push({ kind: message[at], flags: message[at + 1], name, data })
    at = end
  }
  if (at !== message.length) throw new Error('it is cut short')
  return records
}

module.exports = { Flag, Kind, SENDER_SIZE, packRecord, packMessage, readMessage }

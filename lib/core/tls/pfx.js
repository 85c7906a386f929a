'use strict'
// The key and the certificates in a PKCS #12 file. node:tls checks such a file, but gives nothing back
// from it, so this walks the file once Node has found it sound.

const crypto = require('node:crypto')
const { createSecureContext } = require('node:tls')

/** Object identifiers, as they are encoded. */
const OID = {
  data: '2a864886f70d010701',
  keyBag: '2a864886f70d010c0a0101',
  encryptedKeyBag: '2a864886f70d010c0a0102',
  certificateBag: '2a864886f70d010c0a0103',
  pbes2: '2a864886f70d01050d',
  pbkdf2: '2a864886f70d01050c',
  sha1AndTripleDes: '2a864886f70d010c0103',
}

/** @type {Record<string, string>} */
const DIGESTS = {
  '2a864886f70d0207': 'sha1',
  '2a864886f70d0208': 'sha224',
  '2a864886f70d0209': 'sha256',
  '2a864886f70d020a': 'sha384',
  '2a864886f70d020b': 'sha512',
}

/** Each cipher's name and key length in bytes. @type {Record<string, [string, number]>} */
const CIPHERS = {
  '608648016503040102': ['aes-128-cbc', 16],
  '608648016503040116': ['aes-192-cbc', 24],
  '60864801650304012a': ['aes-256-cbc', 32],
  '2a864886f70d0307': ['des-ede3-cbc', 24],
}

const SEQUENCE = 0x30
const CONSTRUCTED = 0x20

/** @typedef {{ tag: number, whole: Buffer, content: Buffer, parts: Element[] }} Element */

/**
 * The first value in `bytes`. It is BER, where a length may be left open until two zero bytes.
 * @param {Buffer} bytes
 * @returns {Element}
 */
function read(bytes) {
  const [tag, size] = [bytes.readUInt8(0), bytes.readUInt8(1)]
  const isOpen = size === 0x80
  const start = 2 + Math.max(size - 0x80, 0)
  let end = isOpen ? bytes.length : start + (start > 2 ? bytes.readUIntBE(2, start - 2) : size)
  const parts = []
  for (let at = start; tag & CONSTRUCTED && at < end; ) {
    if (isOpen && bytes.readUInt16BE(at) === 0) end = at + 2
    else at += parts[parts.push(read(bytes.subarray(at, end))) - 1].whole.length
  }
  return { tag, whole: bytes.subarray(0, end), content: bytes.subarray(start, end), parts }
}

/**
 * The content of a BER string, which may be split into nested pieces.
 * @param {Element} element
 * @returns {Buffer}
 */
const bytesOf = ({ tag, content, parts }) => (tag & CONSTRUCTED ? Buffer.concat(parts.map(bytesOf)) : content)

/** @param {Element} element */
const idOf = ({ content }) => content.toString('hex')

/** @param {Element} element */
const numberOf = ({ content }) => content.readUIntBE(0, content.length)

/**
 * The key derivation of RFC 7292, appendix B, with SHA-1.
 * @param {Buffer} password
 * @param {Element[]} parameters
 * @param {1 | 2} purpose a key, or an initialisation vector
 * @param {number} length
 */
function derive(password, [salt, rounds], purpose, length) {
  const BLOCK = 64
  const repeated = (/** @type {Buffer} */ bytes) =>
    bytes.length === 0 ? bytes : Buffer.alloc(Math.ceil(bytes.length / BLOCK) * BLOCK, bytes)
  const input = Buffer.concat([repeated(bytesOf(salt)), repeated(password)])
  let output = Buffer.alloc(0)
  while (output.length < length) {
    /** @type {Buffer} */
    let digest = Buffer.concat([Buffer.alloc(BLOCK, purpose), input])
    for (let left = numberOf(rounds); left > 0; left--) digest = crypto.createHash('sha1').update(digest).digest()
    output = Buffer.concat([output, digest])
    for (let block = 0; block < input.length; block += BLOCK) {
      for (let at = BLOCK - 1, carry = 1; at >= 0; at--, carry >>= 8) {
        carry += input[block + at] + digest[at % digest.length]
        input[block + at] = carry
      }
    }
  }
  return output.subarray(0, length)
}

/**
 * @param {Element} algorithm
 * @param {Element} data
 * @param {string} passphrase
 */
function decrypt({ parts: [id, { parts: parameters }] }, data, passphrase) {
  /** @type {(cipher: string, key: Buffer, iv: Buffer) => Element} */
  const open = (cipher, key, iv) => {
    const decipher = crypto.createDecipheriv(cipher, key, iv)
    return read(Buffer.concat([decipher.update(bytesOf(data)), decipher.final()]))
  }
  if (idOf(id) === OID.sha1AndTripleDes) {
    const password = Buffer.from(`${passphrase}\0`, 'utf16le').swap16()
    return open('des-ede3-cbc', derive(password, parameters, 1, 24), derive(password, parameters, 2, 8))
  }
  const [derivation, encryption] = parameters
  if (idOf(id) === OID.pbes2 && idOf(derivation.parts[0]) === OID.pbkdf2) {
    const [salt, rounds, ...rest] = derivation.parts[1].parts
    const named = rest.find(({ tag }) => tag === SEQUENCE)
    const digest = named ? DIGESTS[idOf(named.parts[0])] : 'sha1'
    const [cipher, length] = CIPHERS[idOf(encryption.parts[0])] ?? []
    if (digest && cipher) {
      const key = crypto.pbkdf2Sync(passphrase, bytesOf(salt), numberOf(rounds), length, digest)
      return open(cipher, key, bytesOf(encryption.parts[1]))
    }
  }
  throw new Error('it is encrypted with neither AES nor Triple DES')
}

/**
 * Throws an error that names the cause.
 * @param {ArrayBufferView} bytes
 * @param {string} [passphrase]
 */
function openPfx(bytes, passphrase = '') {
  const pfx = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  createSecureContext({ pfx, passphrase, ca: [] })
  const sections = read(bytesOf(read(pfx).parts[1].parts[1])).parts
  const bags = sections.flatMap(({ parts: [kind, body] }) => {
    if (idOf(kind) === OID.data) return read(bytesOf(body)).parts
    const [, algorithm, data] = body.parts[0].parts[1].parts
    return decrypt(algorithm, data, passphrase).parts
  })
  const valuesOf = (/** @type {string} */ kind) =>
    bags.filter(({ parts }) => idOf(parts[0]) === kind).map(({ parts }) => parts[1].parts[0])

  const decrypted = valuesOf(OID.encryptedKeyBag).map(({ parts }) => decrypt(parts[0], parts[1], passphrase))
  const [{ whole }] = [...decrypted, ...valuesOf(OID.keyBag)]
  const key = crypto.createPrivateKey({ key: whole, format: 'der', type: 'pkcs8' })
  const all = valuesOf(OID.certificateBag).map(({ parts }) => new crypto.X509Certificate(bytesOf(parts[1])))
  const leaf = all.find((each) => each.checkPrivateKey(key))
  if (!leaf) throw new Error('it has no certificate for its key')
  return { key, leaf, others: all.filter((each) => each !== leaf) }
}

module.exports = { openPfx }

import type { KeyObject, X509Certificate } from 'node:crypto'
import type { SecureContext } from 'node:tls'

/** PEM, as text or as its bytes. */
export type Pem = string | Uint8Array

export type PrivateKey = Pem | KeyObject | { pem: Pem; passphrase?: string }

/** A key and its certificate. Each part is given in place or as a file, which is read at `listen`. */
export interface TlsIdentity {
  /** With a list, such as an ECDSA and an RSA key, a client gets the first that it can use. */
  key?: PrivateKey | readonly PrivateKey[]
  keyFile?: string | URL
  /** The certificate and then its intermediates; one such chain for each key. */
  cert?: Pem | readonly Pem[]
  certFile?: string | URL
  /** The authorities that clients are verified against. Intermediates that `cert` lacks are taken from here. */
  ca?: Pem | readonly Pem[]
  caFile?: string | URL
  /** A PKCS #12 file's bytes, in place of `key` and `cert`. */
  pfx?: Uint8Array | readonly (Uint8Array | { buf: Uint8Array; passphrase?: string })[]
  /** Decrypts the key, or `pfx`. */
  passphrase?: string
}

export interface TlsOptions extends TlsIdentity {
  /** Certificates by server name, such as `example.com` or `*.example.com`. Other names get `cert`. */
  sni?: Readonly<Record<string, TlsIdentity>>
  /** Chooses the certificate for a server name, ahead of `sni`. An error refuses the client. Not with `http3`. */
  SNICallback?: (
    servername: string,
    callback: (error: Error | null, context?: SecureContext | TlsIdentity | null) => void,
  ) => unknown
  /** Asks clients for a certificate. Default: false. */
  requestCert?: boolean
  /** With `requestCert`: false lets every client in, and leaves `authorized` to the handler. Default: true. */
  rejectUnauthorized?: boolean
  /** Revocation lists for client certificates, one from each issuer. */
  crl?: Pem | readonly Pem[]
  crlFile?: string | URL
  /** Default: node:tls's, and at least `'TLSv1.2'`. */
  minVersion?: 'TLSv1.2' | 'TLSv1.3'
  /** Default: node:tls's. */
  maxVersion?: 'TLSv1.2' | 'TLSv1.3'
  /** How long a handshake may take, in milliseconds. 0 lifts the limit. Default: 10 s; Node's 120 s in `/https`. */
  handshakeTimeout?: number
}

/** What the handshake of a request's connection settled. */
export interface TlsSession {
  readonly protocol: 'TLSv1.2' | 'TLSv1.3'
  /** OpenSSL's name and the IANA's. Not known over HTTP/3. */
  readonly cipher: { name: string; standardName: string; version: string } | undefined
  /** Such as `h2`, if the client offered any. */
  readonly alpnProtocol: string | undefined
  /** The name that the client connected to, which need not be its `Host`. */
  readonly servername: string | undefined
  /** An earlier session was resumed. Always false over HTTP/3, where it is not known. */
  readonly resumed: boolean
  /** The client showed a certificate that `ca` vouches for. */
  readonly authorized: boolean
  /** Why not, if one was asked for, as in `CERT_HAS_EXPIRED`. */
  readonly authorizationError: string | undefined
  /** The client's certificate, verified or not: look at `authorized` first. */
  readonly certificate: X509Certificate | undefined
}

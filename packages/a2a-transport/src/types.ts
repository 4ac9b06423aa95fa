/** Adds headers, such as credentials, to a request before it is sent. */
export type Interceptor = (request: {
  url: string;
  method: string;
  headers: Headers;
}) => void | Promise<void>;

export interface Peer {
  /** The exact URL to post to. */
  endpoint: string | URL;
  maxRequestBytes: number;
  /** The most bytes in a reply, or in one event of a stream, after decompression. */
  maxResponseBytes: number;
  interceptors?: Interceptor[];
  /** The version of A2A to speak. Defaults to 1.0. */
  version?: "1.0" | "0.3";
}

export interface CardSource {
  /** The exact URL of the card. */
  url: string | URL;
  maxResponseBytes: number;
  interceptors?: Interceptor[];
}

export interface CallOptions {
  signal?: AbortSignal;
  /** The limit on the whole call, to the end of its stream. */
  timeoutMs?: number;
}

export interface Decoded<T> {
  value: T;
  /** A copy of the result's bytes as the peer sent them. */
  raw(): Uint8Array;
}

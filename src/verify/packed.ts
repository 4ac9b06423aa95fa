import { deserialize, serialize } from "node:v8";
import { constants, deflateRawSync, inflateRawSync } from "node:zlib";

/** Setting up zlib takes longer than it is worth for less than this. */
const SMALL_BYTES = 4096;

/**
 * Keeps plain data compressed. The results of 20,000 tests take megabytes as objects, and their
 * names, being slices of the check's output, keep all of that alive too.
 */
export class Packed<T extends object> {
  readonly #bytes: Uint8Array;
  readonly #isDeflated: boolean;
  /** Saves unpacking the data again until the garbage collector wants the space. */
  #unpacked: WeakRef<T>;

  constructor(value: T) {
    const plain = serialize(value);
    this.#isDeflated = plain.length > SMALL_BYTES;
    // The result is copied, as it is a view of a larger buffer.
    this.#bytes = new Uint8Array(
      this.#isDeflated ? deflateRawSync(plain, { level: constants.Z_BEST_SPEED }) : plain,
    );
    this.#unpacked = new WeakRef(value);
  }

  get size(): number {
    return this.#bytes.length;
  }

  unpack(): T {
    const value: T =
      this.#unpacked.deref() ??
      deserialize(this.#isDeflated ? inflateRawSync(this.#bytes) : this.#bytes);
    this.#unpacked = new WeakRef(value);
    return value;
  }
}

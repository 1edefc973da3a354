const NO_BYTES = Buffer.alloc(0);

/**
 * A body that arrives in chunks, copied into one buffer as they come. A list of them would cost a
 * hundred bytes for each, however small, and joining megabytes at the end would hold up other calls.
 */
export class GatheredBytes {
  length = 0;
  private buffer: Buffer = NO_BYTES;

  /** `room` is the size to grow to, if the chunk does not fit. */
  add(chunk: Buffer, room: number): void {
    if (this.length === 0) {
      this.buffer = chunk;
    } else {
      if (this.length + chunk.length > this.buffer.length) {
        const larger = Buffer.allocUnsafe(room);
        this.buffer.copy(larger, 0, 0, this.length);
        this.buffer = larger;
      }
      chunk.copy(this.buffer, this.length);
    }
    this.length += chunk.length;
  }

  get bytes(): Buffer {
    const { buffer, length } = this;
    return buffer.length === length ? buffer : buffer.subarray(0, length);
  }
}

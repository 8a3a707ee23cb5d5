/** A tensor of half-precision numbers. */
export interface Tensor {
  name: string;
  shape: number[];
  /** The bits of a value, as `half` gives them. Called once for each value, in the order of the file. */
  bitsAt(index: number): number;
}

export function countValues(shape: number[]): number {
  return shape.reduce((product, side) => product * side, 1);
}

/** IEEE half precision; Node 20 has no Float16Array, and Math.log2 may differ between engines. */
export function half(value: number): number {
  const size = Math.abs(value);
  if (!(size <= 65504)) throw new RangeError(`${value} does not fit in half precision`);
  let power = 1 / 16384;
  let doublings = 0;
  for (; size >= 2 * power; doublings++) power *= 2;
  return (value < 0 ? 0x8000 : 0) | ((doublings << 10) + Math.round((size / power) * 1024));
}

/** A safetensors file, written in place so that it is in memory only once. */
export function safetensors(tensors: Tensor[]): Buffer {
  const header: Record<string, unknown> = {};
  let dataLength = 0;
  for (const { name, shape } of tensors) {
    const end = dataLength + 2 * countValues(shape);
    header[name] = { dtype: "F16", shape, data_offsets: [dataLength, end] };
    dataLength = end;
  }
  const json = JSON.stringify(header);
  const headerLength = Math.ceil(Buffer.byteLength(json) / 8) * 8;
  let offset = 8 + headerLength;
  const file = Buffer.alloc(offset + dataLength);
  file.writeBigUInt64LE(BigInt(headerLength));
  file.fill(" ", 8, offset).write(json, 8);
  for (const tensor of tensors) {
    const length = 2 * countValues(tensor.shape);
    write(tensor, new DataView(file.buffer, file.byteOffset + offset, length));
    offset += length;
  }
  return file;
}

function write({ shape, bitsAt }: Tensor, view: DataView): void {
  const size = countValues(shape);
  for (let index = 0; index < size; index++) view.setUint16(2 * index, bitsAt(index), true);
}

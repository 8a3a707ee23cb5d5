// What wrangler makes of these imports.
declare module "*.woff" {
  const bytes: ArrayBuffer;
  export default bytes;
}

declare module "satori/yoga.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

// What wrangler makes of these imports.

declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module "*.ttf" {
  const bytes: ArrayBuffer;
  export default bytes;
}

// What wrangler makes of this import. Workers compile no WebAssembly but such a module.
declare module "@resvg/resvg-wasm/index_bg.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

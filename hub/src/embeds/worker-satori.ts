// What "satori" means in the Worker: see wrangler.toml. Its usual build compiles WebAssembly from bytes, which Workers forbid.
import { init } from "satori/standalone";
import yoga from "satori/yoga.wasm";

init(yoga);

export { default } from "satori/standalone";

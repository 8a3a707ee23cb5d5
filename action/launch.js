import { loadBundle } from "./bundle.js";

await (await loadBundle()).main();

import { loadBundle } from "./bundle.js";

// Without tags, the step never got as far as sending a job.
if (process.env.STATE_tags) await (await loadBundle()).post();

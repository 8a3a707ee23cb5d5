export { omit as without } from "./request-style.ts";

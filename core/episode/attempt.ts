export { type Player, playAttempt } from "../players/play.ts";

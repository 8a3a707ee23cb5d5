// What several of the ladder's messages say alike.

export const FINISH = "Wait until the job has finished.";
export const FINISH_BOTH = "Wait until both jobs have finished.";
export const BOTH_IDS = { first_prompt_id: "the first job's id", second_prompt_id: "the second job's id" };

export function promptOf(text: string): string {
  return `the prompt "${text}", word for word`;
}

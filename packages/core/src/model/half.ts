/** Which half of a job's independent solves a thread takes. Both start from the same plan, since the search is deterministic. */
export type Half = 0 | 1;

// The types of pg-boss that carry a job's data. Up to version 10 the class is the default export.

export interface Job<Data = any> {
  data: Data;
  name: string;
  id: string;
}
export type JobWithMetadata<Data = any> = Job<Data>;
export type WorkHandler<Data = any> = (jobs: Job<Data>[]) => any;

export class PgBoss {
  constructor(options?: any);
  start(): Promise<PgBoss>;
}
export namespace PgBoss {
  export { Job, JobWithMetadata, WorkHandler };
}
export default PgBoss;
